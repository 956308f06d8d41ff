package sandbox

import (
	"sync"
	"syscall"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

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

// Process is a command that has been started.
type Process struct {
	// OnStop, if set before Wait, is called by it whenever a foreground command
	// has stopped while this process has not.
	OnStop func()

	prepared *PreparedCommand
	process  *client.Process
	waited   sync.Once
	result   Result
	err      error

	proxyDenials func() []policy.Denial
}

// Signal sends a signal to the command, unless it has ended. A foreground
// command that just got it as a member of this job does not get it twice.
func (p *Process) Signal(signal syscall.Signal) { p.process.Signal(signal) }

// Cancel ends the command and all that it started: TERM, then KILL after the
// grace. It does not wait.
func (p *Process) Cancel() { p.process.Cancel() }

// Wait waits for the command to end and for its output to be copied.
func (p *Process) Wait() (Result, error) {
	p.waited.Do(func() {
		ended, failure := p.process.Wait(p.OnStop)
		p.result = Result(ended)
		byProxy := p.proxyDenials()
		p.result.Denials = explain.Merge(byProxy)
		p.prepared.finish(&p.result)
		if err := p.prepared.streams.finish(); err != nil && failure == nil {
			failure = policy.Errorf(policy.IOError, "the command ran, but its input or output was not all copied: %v", err).
				Hint("check the reader and writers that it was given")
		}
		if failure != nil {
			p.result.ExitCode, p.err = policy.AsError(failure).Code.ExitCode(), failure
		}
		if p.result.ExitCode != 0 {
			p.result.Denials = explain.Merge(p.result.Denials, p.prepared.explain(p.process.Refusals(), byProxy))
		}
		for _, amend := range p.prepared.after {
			amend(&p.result)
		}
	})
	return p.result, p.err
}
