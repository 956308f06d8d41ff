package box

import (
	"os"
	"slices"
	"sync"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/policy"
)

// Warm is a sandbox for many commands. It stays as tight as a fresh one: when it
// goes stale, the next command gets a new generation. It is safe for concurrent use.
type Warm struct {
	policy  policy.Policy
	options client.Options

	mu      sync.Mutex
	current *generation   // nil once closed
	retired []*generation // stale, but still running commands
	// dirs are where commands have started, and there are files to filter.
	dirs []string
	// warnings are for the next command's result.
	warnings []string
	path     extraPath
}

// generation is one instance of a warm sandbox.
type generation struct {
	*instance
	freshness
	commands int // that have been prepared in it and have not ended
	closed   sync.Once
}

func (g *generation) close(result *Result) {
	g.closed.Do(func() {
		g.instance.close(result)
		g.anchors.Release()
		g.watch.Close()
	})
}

// Open builds a warm sandbox. The caller must close it.
func Open(p policy.Policy) (*Warm, error) { return open(p, client.Options{}) }

// OpenOnTerminal is [Open] for Foreground commands, which can then use this
// process's terminal as members of the same job.
func OpenOnTerminal(p policy.Policy) (*Warm, error) {
	return open(p, client.Options{SharedGroup: client.HasTerminal(), Terminal: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}})
}

func open(p policy.Policy, options client.Options) (*Warm, error) {
	// The workspace must not follow this process to another directory.
	var err error
	p.WorkspaceImplied = p.WorkspaceImplied || p.Workspace == ""
	if p.Workspace, err = layout.Workspace(p); err != nil {
		return nil, err
	}
	options.Warm = true
	w := &Warm{policy: p, options: options}
	if w.current, err = w.build(); err != nil {
		return nil, err
	}
	return w, nil
}

// Policy is what w was built or widened for, with an absolute Workspace.
func (w *Warm) Policy() policy.Policy {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.policy
}

func (w *Warm) build() (*generation, error) {
	in, err := newInstance(w.policy, w.commands(), w.options)
	if err != nil {
		return nil, err
	}
	// A file that could be changed through /dev/stdin is never handed over.
	files := w.options.Terminal
	if files[0] != nil && exposedAsInput(files[0], in.layout) {
		files[0] = nil
	}
	if err := in.configure(files); err != nil {
		return nil, err
	}
	if err := in.awaitReady(); err != nil {
		return nil, err
	}
	g := &generation{instance: in, freshness: newFreshness(in.layout)}
	if in.tripwires != nil {
		in.tripwires.whenIdle = func() bool { return w.patrolIfIdle(g) }
	}
	return g, nil
}

// Begin readies a command, which must have been planned under [Warm.Policy]. What
// it leaves running goes on until w is closed, unless it is cancelled or times out.
func (w *Warm) Begin(p plan.Plan, o Options) (*Pending, error) {
	if err := validate(p, o); err != nil {
		return nil, err
	}
	g, warnings, err := w.acquire(p.Dir(), p.Env())
	if err != nil {
		return nil, err
	}
	prepared, err := g.connect(o)
	if err != nil {
		w.release(g, warnings, nil)
		return nil, err
	}
	prepared.prepareRequest(p, o)
	prepared.release = func(result *Result) { w.release(g, warnings, result) }
	return &Pending{prepared: prepared}, nil
}

// acquire returns a generation that is not stale, and the warnings that have
// gathered since the last command.
func (w *Warm) acquire(dir string, env []string) (*generation, []string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current == nil {
		return nil, nil, policy.Errorf(policy.InvalidCommand, "the sandbox is closed").Hint("open another")
	}
	if w.policy.Confined() && dir != w.current.layout.Workspace.Path && !slices.Contains(w.dirs, dir) && len(layout.ProjectFiles(lookup.Follow(dir).Path)) > 0 {
		w.dirs, w.current.mustCompare = append(w.dirs, dir), true
	}
	if w.path.add(env, w.current.layout) {
		w.current.mustCompare = true
	}
	w.warnings = append(w.warnings, w.current.git.Sync()...)
	why, found := w.current.staleness(w.commands())
	if w.warnings = append(w.warnings, found...); why != "" {
		if err := w.rebuild(why); err != nil {
			return nil, nil, err
		}
	}
	warnings := w.warnings
	w.warnings = nil
	w.current.commands++
	return w.current, warnings, nil
}

func (w *Warm) rebuild(why string) error {
	var last Result
	if w.policy.Draft != "" { // it can be in one sandbox at a time
		if w.current.commands > 0 {
			return policy.Errorf(policy.UnsupportedPolicy, "the sandbox must be rebuilt because %s, but other commands are running in its draft", why).
				Hint("try again once they have ended")
		}
		w.current.close(&last)
	}
	fresh, err := w.build()
	if err != nil {
		return err
	}
	if w.current.commands == 0 {
		w.current.close(&last)
	} else {
		w.retired = append(w.retired, w.current)
	}
	w.current = fresh
	w.warnings = slices.Concat(w.warnings, last.Warnings, []string{"the sandbox was rebuilt because " + why + ", so its /tmp and background processes are gone"})
	if len(last.Warnings) > 0 {
		return w.rebuild("a background process had changed a protected file") // which the new layout may have seen
	}
	return nil
}

// release is called once for each acquire. If the command never ran, result is
// nil, and its warnings go to the next one.
func (w *Warm) release(g *generation, warnings []string, result *Result) {
	w.mu.Lock()
	g.commands--
	last := g.commands == 0 && slices.Contains(w.retired, g)
	if last {
		w.retired = slices.DeleteFunc(w.retired, func(old *generation) bool { return old == g })
	}
	ran := result != nil
	if !ran {
		w.warnings, result = slices.Concat(warnings, w.warnings), new(Result)
	}
	w.mu.Unlock()
	if ran {
		result.Warnings = slices.Concat(g.takeNews(), warnings, result.Warnings, g.git.Sync())
	}
	if last {
		g.close(result)
		return
	}
	found, persists := g.tripwires.check(g.supervisor)
	if result.Warnings = append(result.Warnings, found...); ran {
		result.Warnings = append(result.Warnings, g.home.check()...)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !ran {
		w.warnings = append(w.warnings, found...)
	}
	if persists {
		w.endBackground(g)
	}
}

// Retire takes no more commands, and ends every process in w once those that are
// running have ended. It returns what the tripwires found.
func (w *Warm) Retire() (warnings []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var last Result
	if g := w.current; g != nil && g.commands == 0 {
		g.close(&last)
	} else if g != nil {
		w.retired = append(w.retired, g)
	}
	warnings, w.current, w.warnings = w.warnings, nil, nil
	warnings = append(warnings, last.Warnings...)
	return warnings
}

// IsIdle reports whether no command is running in w.
func (w *Warm) IsIdle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.retired) == 0 && (w.current == nil || w.current.commands == 0)
}

// Busy reports whether w may have a process.
func (w *Warm) Busy() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.retired) > 0 || (w.current != nil && w.current.supervisor.Busy())
}

// Terminate sends TERM to w's processes, and KILL after the grace. It does not wait.
func (w *Warm) Terminate() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current != nil {
		w.current.supervisor.Send(&wire.Cancel{ID: wire.Everything})
	}
}

// Ended reports whether w was closed or retired, and has no process left.
func (w *Warm) Ended() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.current == nil && len(w.retired) == 0
}

// Close ends every process in w, and returns when they are gone. Commands that
// were still running get an error. It returns what the tripwires found last.
func (w *Warm) Close() (warnings []string) {
	w.mu.Lock()
	all := w.retired
	if w.current != nil {
		all = append(all, w.current)
	}
	last := Result{Warnings: w.warnings}
	w.current, w.retired, w.warnings = nil, nil, nil
	w.mu.Unlock()
	for _, g := range all {
		g.close(&last)
	}
	return last.Warnings
}
