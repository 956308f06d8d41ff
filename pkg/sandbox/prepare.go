package sandbox

import (
	"cmp"
	"context"
	"os"
	"path"
	"runtime"
	"sync/atomic"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// PreparedCommand is a command whose sandbox is built and waiting. It is used
// once, by one of Run, Start and Discard.
type PreparedCommand struct {
	instance *instance
	request  *wire.Start
	streams  *streams
	extra    []*os.File
	output   *explain.Tail
	onDenial func(policy.Denial)
	// finish gives up the sandbox, and adds what its tripwires found to the
	// result, which is nil if the command never ran.
	finish func(*Result)
	after  []func(*Result)
	used   atomic.Bool
}

// Prepare builds a fresh sandbox for one command. Once the command ends, so
// does everything that it started.
//
// If p is not [policy.Policy.Confined], there is no sandbox: the command runs
// behind zuno-guard, which ends its processes when this one ends.
func Prepare(p policy.Policy, c Command) (*PreparedCommand, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	var prepared *PreparedCommand
	options := client.Options{SharedGroup: c.Foreground && client.HasTerminal(), Terminal: c.files()}
	in, err := build(p, options, func(in *instance) (stdio [3]*os.File, err error) {
		if prepared, err = in.connect(&c); err == nil {
			stdio = prepared.streams.child
		}
		return stdio, err
	}, func(in *instance) { in.describe(&c, prepared) })
	if err != nil {
		if prepared != nil {
			prepared.streams.discard()
		}
		return nil, err
	}
	prepared.finish = func(result *Result) { in.close(cmp.Or(result, new(Result))) }
	return prepared, nil
}

// Check makes the checks of p and its paths that [Prepare] would, and returns
// the workspace. It starts nothing.
func Check(p policy.Policy) (workspace string, err error) {
	l, err := resolve(p)
	if err != nil {
		workspace, _ = layout.Workspace(p)
		return workspace, err
	}
	_, err = planGateway(p)
	return l.Workspace.Path, err
}

func resolve(p policy.Policy) (*layout.Layout, error) { return layOut(p, layout.Resolve) }

func layOut(p policy.Policy, how func(policy.Policy) (*layout.Layout, error)) (*layout.Layout, error) {
	if !policy.Valid(p.Mode) || !policy.Valid(p.Network) || !policy.Valid(p.Backend) || !policy.Valid(p.Credentials) ||
		!policy.Valid(p.Caches) || !p.Limits.Valid() {
		return nil, policy.Errorf(policy.InvalidPolicy, "a setting is out of range").Hint("use the constants of package policy, and limits within their ranges")
	}
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" && (p.Limits.Memory > 0 || p.Limits.PIDs > 0) {
		return nil, policy.Errorf(policy.UnsupportedPolicy, "memory and process limits cannot be enforced on %s", runtime.GOOS).Hint("drop --memory and --pids")
	}
	for _, pattern := range p.PassEnv {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, policy.Errorf(policy.InvalidPolicy, "%q is not a variable's name or a glob", pattern).Hint("write a name, or a glob such as NPM_*")
		}
	}
	l, err := how(p)
	if err != nil {
		return nil, policy.AsError(err)
	}
	return l, nil
}

// Confined reports whether the command will run in an OS sandbox.
func (p *PreparedCommand) Confined() bool { return p.instance != nil && p.instance.policy.Confined() }

// After has amend called once the command has ended and its output has been
// copied, before Wait returns. Call it before Start.
func (p *PreparedCommand) After(amend func(*Result)) { p.after = append(p.after, amend) }

// Start releases the command. The caller must then call [Process.Wait], which
// also reports a program that cannot be found or executed.
func (p *PreparedCommand) Start() (*Process, error) {
	if p.instance == nil || p.used.Swap(true) {
		return nil, policy.Errorf(policy.InvalidCommand, "this command was not prepared, or was already used").Hint("call Prepare for each run")
	}
	proxyDenials := p.instance.gateway.watch(p.onDenial)
	process, err := client.StartProcess(p.instance.supervisor, p.request, append(p.streams.child[:], p.extra...))
	if err != nil {
		proxyDenials()
		p.abandon()
		return nil, err
	}
	p.streams.start()
	return &Process{prepared: p, process: process, proxyDenials: proxyDenials}, nil
}

// Run starts the command and waits for it. If ctx ends first, so does the
// command's whole tree, and the result says so.
func (p *PreparedCommand) Run(ctx context.Context) (Result, error) {
	if ctx.Err() != nil {
		p.Discard()
		return Result{ExitCode: policy.ExitFailure, Cancelled: true}, nil
	}
	process, err := p.Start()
	if err != nil {
		return Result{ExitCode: policy.ExitFailure}, err
	}
	defer context.AfterFunc(ctx, process.Cancel)()
	return process.Wait()
}

// Discard gives up a command that has not started, and does nothing otherwise.
func (p *PreparedCommand) Discard() {
	if p.instance != nil && !p.used.Swap(true) {
		p.abandon()
	}
}

func (p *PreparedCommand) abandon() {
	p.streams.discard()
	p.finish(nil)
}
