package box

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// Pending is a command whose sandbox may still be starting. Call Ready, once.
type Pending struct {
	prepared *Prepared
	starting bool
}

// Prepared is a command whose sandbox is built and waiting. It is used once, by
// one of Run, Start and Discard.
type Prepared struct {
	instance *instance
	request  *wire.Start
	// unsafe is why the command must not run after all.
	unsafe          error
	streams         *streams
	extra           []*os.File
	output          *explain.Tail
	onDenial        func(policy.Denial)
	announcer       announcer
	explainsSuccess bool
	onSecret        func(variable, target string)
	reconsider      proxy.Reconsider
	setUp           []string
	written         []string
	// release gives up the sandbox, and adds what its tripwires found to the
	// result, which is nil if the command never ran.
	release func(*Result)
	after   []func(*Result)
	used    atomic.Bool
}

// Begin starts to build a sandbox for one command. Once the command ends, so
// does everything that it started.
func Begin(p plan.Plan, o Options) (*Pending, error) {
	if err := validate(p, o); err != nil {
		return nil, err
	}
	in, err := newInstance(p.Policy(), layout.Command{Dir: p.Dir(), Env: p.Env(), SelfTest: o.SelfTest}, client.Options{SharedGroup: o.Foreground && client.HasTerminal(), Terminal: o.files()})
	if err != nil {
		return nil, err
	}
	prepared, err := in.connect(o)
	if err != nil {
		return nil, in.abandon(err)
	}
	var pipes []int
	if o.NamedPipes {
		if pipes, err = prepared.lendNamedPipes(p.Args()); err != nil {
			prepared.streams.discard()
			return nil, in.abandon(err)
		}
	}
	if err := in.configure(prepared.streams.child); err != nil {
		prepared.streams.discard()
		return nil, err
	}
	in.mountEarly()
	prepared.prepareRequest(p, o)
	prepared.request.Pipes = append(prepared.request.Pipes, pipes...)
	prepared.release = func(result *Result) {
		if result != nil {
			result.Warnings = append(result.Warnings, in.takeNews()...)
		}
		in.close(cmp.Or(result, new(Result)))
	}
	return &Pending{prepared: prepared, starting: true}, nil
}

// Ready waits until the sandbox is built.
func (p *Pending) Ready() (*Prepared, error) {
	if p.starting {
		if err := p.prepared.instance.awaitReady(); err != nil {
			p.prepared.streams.discard()
			return nil, err
		}
	}
	if p.prepared.unsafe != nil {
		p.prepared.Discard()
		return nil, p.prepared.unsafe
	}
	return p.prepared, nil
}

// connect makes a command's streams.
func (in *instance) connect(o Options) (*Prepared, error) {
	output := o.keepOutput(in.policy)
	streams, err := openStreams(&o, in)
	if err != nil {
		return nil, policy.AsError(err)
	}
	return &Prepared{
		instance: in, streams: streams, extra: o.ExtraFiles, output: output, onDenial: o.OnDenial, onSecret: o.OnSecret,
		announcer: announcer{tell: o.Announce}, explainsSuccess: o.Explain && in.policy.Confined(), reconsider: o.Reconsider, setUp: o.SetUp,
		written: in.masked(o.Written),
	}, nil
}

// prepareRequest makes what to ask the supervisor for. It also readies the cache and
// the project's installations, while the sandbox is starting.
func (p *Prepared) prepareRequest(planned plan.Plan, o Options) {
	in, stdio, visits := p.instance, p.streams.child, home.Visits(planned.Dir(), planned.Args())
	p.unsafe = in.separateInstallations(visits)
	request := &wire.Start{
		Args: in.masked(planned.Args()), Dir: planned.Dir(), Env: in.environmentFor(planned, visits), Timeout: o.Timeout, Grace: cmp.Or(o.Grace, client.DefaultGrace),
		Foreground: o.Foreground && in.options.SharedGroup,
		// Programs that use the proxy often try a direct way too, so there only the proxy is believed.
		Watched: o.Announce != nil && !in.policy.Proxied(),
	}
	if limit := in.policy.Limits.Timeout; limit > 0 && (o.Timeout == 0 || limit < o.Timeout) {
		request.Timeout = limit
	}
	request.TakeTerminal = request.Foreground && in.policy.Confined() && isInteractiveShell(request.Args) && isInFront(stdio[0]) && isInFront(stdio[1])
	if caller := o.Caller; caller != nil {
		request.Heritage, request.Pipes = caller.Heritage, caller.PipeNumbers
		if unseen := unseenPrograms(planned.Env(), in.extent().layout); unseen != nil {
			p.After(func(result *Result) { result.Warnings = append(result.Warnings, unseen...) })
		}
		if request.OwnTerminal = caller.Terminal != nil; request.OwnTerminal {
			p.extra = append(slices.Clip(p.extra), caller.Terminal)
		}
	}
	p.request = request
}

func (in *instance) separateInstallations(visits []string) error {
	separator := in.extent().layout.Cache.Installations
	if separator == nil {
		return nil
	}
	if err := separator.Separate(home.Projects(in.layout.Workspace.Path, visits)...); err != nil {
		return policy.Errorf(policy.IOError, "an installed file is a hard link, through which a command could change other projects, and Zuno cannot %v", err).
			Hint("make room on that disk, or make the file's directory writable").Hint("or keep commands from writing there, with --protect")
	}
	return nil
}

// isInteractiveShell spots a shell that will do its own job control. It hands the
// terminal back to its first process group when it exits, so that must be one
// which has a number inside the sandbox.
func isInteractiveShell(args []string) bool {
	return slices.Contains([]string{"sh", "dash", "ash", "bash", "zsh", "ksh"}, filepath.Base(args[0])) &&
		!slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}

// Confined reports whether the command will run in an OS sandbox.
func (p *Prepared) Confined() bool { return p.instance != nil && p.instance.policy.Confined() }

// After has amend called once the command has ended and its output has been
// copied, before Wait returns. Call it before Start.
func (p *Prepared) After(amend func(*Result)) { p.after = append(p.after, amend) }

// Start releases the command. The caller must then call [Process.Wait].
func (p *Prepared) Start() (*Process, error) {
	if p.instance == nil || p.used.Swap(true) {
		return nil, policy.Errorf(policy.InvalidCommand, "this command was not prepared, or was already used").Hint("call Prepare for each run")
	}
	if err := p.instance.tripwires.enter(p.instance.supervisor); err != nil {
		p.abandon()
		return nil, policy.AsError(err)
	}
	defer p.instance.tripwires.leave() // by then the supervisor counts as busy
	endInDraft, err := p.instance.draft.begin()
	if err != nil {
		p.abandon()
		return nil, policy.AsError(err)
	}
	p.instance.keeper.Tell(p.request.Args, p.request.Env)
	proxyDenials := p.instance.gateway.Watch(p.refusedByProxy, p.onSecret, p.reconsider)
	process, err := client.StartProcess(p.instance.supervisor, p.requestWithSetUp(), append(p.streams.child[:], p.extra...))
	if err != nil {
		proxyDenials()
		_ = endInDraft() // nothing ran
		p.abandon()
		return nil, err
	}
	process.OnRefusal = p.refusedByKernel
	p.streams.start()
	return &Process{prepared: p, endInDraft: endInDraft, process: process, proxyDenials: proxyDenials}, nil
}

// Run starts the command and waits for it. If ctx ends first, so does the
// command's whole tree, and the result says so.
func (p *Prepared) Run(ctx context.Context) (Result, error) {
	if ctx.Err() != nil {
		p.Discard()
		return Result{ExitCode: policy.ExitFailure, Cancelled: true}, nil
	}
	process, err := p.Start()
	if err != nil {
		return Result{ExitCode: policy.ExitFailure}, err
	}
	defer context.AfterFunc(ctx, process.Cancel)()
	return process.Wait(nil)
}

// Discard gives up a command that has not started, and does nothing otherwise.
func (p *Prepared) Discard() {
	if p.instance != nil && !p.used.Swap(true) {
		p.abandon()
	}
}

func (p *Prepared) abandon() {
	p.streams.discard()
	p.release(nil)
}
