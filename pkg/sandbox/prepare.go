package sandbox

import (
	"context"
	"syscall"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/policy"
)

// PreparedCommand is a command whose sandbox is built and waiting. It is used
// once, by one of Run, Start and Discard.
type PreparedCommand struct{ prepared *box.Prepared }

// Prepare builds a fresh sandbox for one command. Once the command ends, so
// does everything that it started.
//
// If p is not [policy.Policy.Confined], there is no sandbox: the command runs
// behind zuno-guard, which ends its processes when this one ends.
func Prepare(p policy.Policy, c Command) (*PreparedCommand, error) {
	return prepare(new(plan.Planner), p, c, box.Begin)
}

func prepare(planner *plan.Planner, p policy.Policy, c Command, begin func(plan.Plan, box.Options) (*box.Pending, error)) (*PreparedCommand, error) {
	planned, err := planner.Plan(p, plan.Command{Args: c.Args, Dir: c.Dir, Env: c.Env})
	if err != nil {
		return nil, err
	}
	pending, err := begin(planned, c.options())
	if err != nil {
		return nil, err
	}
	if c.Meanwhile != nil {
		c.Meanwhile()
	}
	prepared, err := pending.Ready()
	if err != nil {
		return nil, err
	}
	return &PreparedCommand{prepared}, nil
}

// inner makes a zero PreparedCommand fail with an error, not a panic.
func (p *PreparedCommand) inner() *box.Prepared {
	if p.prepared == nil {
		return new(box.Prepared)
	}
	return p.prepared
}

// Confined reports whether the command will run in an OS sandbox.
func (p *PreparedCommand) Confined() bool { return p.inner().Confined() }

// After has amend called once the command has ended and its output has been
// copied, before Wait returns. Call it before Start.
func (p *PreparedCommand) After(amend func(*Result)) {
	p.inner().After(func(result *box.Result) { amend((*Result)(result)) })
}

// Start releases the command. The caller must then call [Process.Wait], which
// also reports a program that cannot be found or executed.
func (p *PreparedCommand) Start() (*Process, error) {
	process, err := p.inner().Start()
	if err != nil {
		return nil, err
	}
	return &Process{process: process}, nil
}

// Run starts the command and waits for it. If ctx ends first, so does the
// command's whole tree, and the result says so.
func (p *PreparedCommand) Run(ctx context.Context) (Result, error) {
	result, err := p.inner().Run(ctx)
	return Result(result), err
}

// Discard gives up a command that has not started, and does nothing otherwise.
func (p *PreparedCommand) Discard() { p.inner().Discard() }

// Process is a command that has been started.
type Process struct {
	// OnStop, if set before Wait, is called by it whenever a foreground command
	// has stopped while this process has not.
	OnStop func()

	process *box.Process
}

// Signal sends a signal to the command, unless it has ended. A foreground
// command that just got it as a member of this job does not get it twice.
func (p *Process) Signal(signal syscall.Signal) { p.process.Signal(signal) }

// Cancel ends the command and all that it started: TERM, then KILL after the
// grace. It does not wait.
func (p *Process) Cancel() { p.process.Cancel() }

// Wait waits for the command to end and for its output to be copied.
func (p *Process) Wait() (Result, error) {
	result, err := p.process.Wait(p.OnStop)
	return Result(result), err
}

// Result is how a command ended.
type Result struct {
	// ExitCode is what a shell would report: the command's own, 128+N after
	// signal N, 124 after a timeout, or that of the error returned with it.
	ExitCode int
	// Signal is the signal that killed the command, or zero.
	Signal syscall.Signal
	// TimedOut and Cancelled say that Zuno ended it.
	TimedOut, Cancelled bool
	// Warnings are for the user: limits that were reached, what tripwires found,
	// and what was put back.
	Warnings []string
	// Denials are what the sandbox refused the command, as far as it can tell.
	Denials []policy.Denial
}
