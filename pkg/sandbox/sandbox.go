package sandbox

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/policy"
)

// Sandbox is a warm sandbox: it is built once, and then starts each command at
// about the cost of a plain fork. It is safe for concurrent use.
//
// Its commands share /tmp, the loopback network and background processes. Each
// has its own stdio, environment, timeout and cancellation.
type Sandbox struct {
	policy  policy.Policy
	options client.Options

	mu      sync.Mutex
	current *lease // nil once closed
	retired []*lease
	news    []string // for the next command
}

// lease counts the commands that an instance has been promised to.
type lease struct {
	*instance
	watch   *lookup.Watch
	anchors layout.Anchors
	// doubted stays set if a rebuild fails, since the watch tells of a change only once.
	doubted  bool
	commands int
}

func (l *lease) close(result *Result) {
	l.instance.close(result)
	l.anchors.Release()
}

// Open builds a sandbox for many commands. The caller must close it.
//
// It stays as tight as a fresh one. If a protected or hidden path has appeared or
// been replaced, or the sandbox has died, the next command gets a new one, and is
// told so in [Result.Warnings].
func Open(p policy.Policy) (*Sandbox, error) { return open(p, client.Options{}) }

// OpenOnTerminal is [Open] for an interactive program: a Foreground command can
// use this process's terminal, as a member of the same job.
func OpenOnTerminal(p policy.Policy) (*Sandbox, error) {
	return open(p, client.Options{SharedGroup: client.HasTerminal(), Terminal: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}})
}

func open(p policy.Policy, options client.Options) (*Sandbox, error) {
	if p.GitWrite {
		return nil, policy.Errorf(policy.InvalidPolicy, "Git's metadata is writable for one command only").Hint("use Prepare for that command")
	}
	// The workspace must not follow this process to another directory.
	var err error
	if p.Workspace, err = layout.Workspace(p); err != nil {
		return nil, err
	}
	options.Warm = true
	s := &Sandbox{policy: p, options: options}
	if s.current, err = s.build(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) build() (*lease, error) {
	in, err := build(s.policy, s.options, func(in *instance) (files [3]*os.File, _ error) {
		// A file that could be changed through /dev/stdin is never handed over.
		if files = s.options.Terminal; files[0] != nil && exposedAsInput(files[0], in.layout) {
			files[0] = nil
		}
		return files, nil
	}, func(*instance) {})
	if err != nil {
		return nil, err
	}
	return &lease{instance: in, watch: in.layout.Watch(), anchors: in.layout.Anchor(hasLandlock())}, nil
}

// Prepare makes a command ready to start in s. What it leaves running goes on
// until s is closed, unless the command is cancelled or times out.
func (s *Sandbox) Prepare(c Command) (*PreparedCommand, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	in, news, err := s.acquire()
	if err != nil {
		return nil, err
	}
	prepared, err := in.connect(&c)
	if err != nil {
		s.release(in, news, nil)
		return nil, err
	}
	in.describe(&c, prepared)
	prepared.finish = func(result *Result) { s.release(in, news, result) }
	return prepared, nil
}

// Run prepares a command and runs it.
func (s *Sandbox) Run(ctx context.Context, c Command) (Result, error) {
	prepared, err := s.Prepare(c)
	if err != nil {
		return Result{ExitCode: policy.AsError(err).Code.ExitCode()}, err
	}
	return prepared.Run(ctx)
}

func (s *Sandbox) acquire() (*lease, []string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return nil, nil, policy.Errorf(policy.InvalidCommand, "the sandbox is closed").Hint("open another")
	}
	if why := s.staleness(); why != "" {
		fresh, err := s.build()
		if err != nil {
			return nil, nil, err
		}
		var last Result
		if s.current.commands == 0 {
			s.current.close(&last)
		} else {
			s.retired = append(s.retired, s.current)
		}
		s.current = fresh
		s.news = slices.Concat(s.news, last.Warnings, []string{"the sandbox was rebuilt because " + why + ", so its /tmp and background processes are gone"})
	}
	news := s.news
	s.news = nil
	s.current.commands++
	return s.current, news, nil
}

// staleness says why the current instance will not do, or is "".
func (s *Sandbox) staleness() string {
	in := s.current
	if !in.supervisor.Alive() {
		return "its supervisor had ended"
	}
	if !s.policy.Confined() {
		return ""
	}
	if change := in.watch.Check(); !in.doubted && (change == lookup.Untouched || (change == lookup.Touched && in.anchors.Lost() == "")) {
		return ""
	}
	in.doubted = true
	// A link that a background process changed must not become the new normal.
	var found Result
	in.check(&found)
	s.news = append(s.news, found.Warnings...)
	now, err := resolve(s.policy)
	if err != nil {
		return "a path of its policy had changed"
	}
	if path := cmp.Or(in.anchors.Lost(), in.layout.Difference(now, hasLandlock())); path != "" {
		return path + " had appeared or changed"
	}
	in.watch, in.doubted = now.Watch(), false
	return ""
}

// release is called once for each acquire. If the command never ran, result is nil.
func (s *Sandbox) release(in *lease, news []string, result *Result) {
	s.mu.Lock()
	in.commands--
	last := in.commands == 0 && slices.Contains(s.retired, in)
	if last {
		s.retired = slices.DeleteFunc(s.retired, func(old *lease) bool { return old == in })
	}
	ran := result != nil
	if !ran {
		s.news, result = slices.Concat(news, s.news), new(Result)
	}
	s.mu.Unlock()
	result.Warnings = slices.Concat(news, result.Warnings)
	if last {
		in.close(result)
	} else if ran {
		in.check(result)
	}
}

// Close ends every process in s, and returns when they are gone. Commands that
// were still running get an error. It returns what the tripwires found last.
func (s *Sandbox) Close() (warnings []string) {
	s.mu.Lock()
	all := s.retired
	if s.current != nil {
		all = append(all, s.current)
	}
	s.current, s.retired = nil, nil
	s.mu.Unlock()
	var last Result
	for _, in := range all {
		in.close(&last)
	}
	return last.Warnings
}
