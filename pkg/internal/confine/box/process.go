package box

import (
	"cmp"
	"sync"
	"syscall"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

// Result is how a command ended.
type Result = client.Result

// Process is a command that has been started.
type Process struct {
	prepared *Prepared
	process  *client.Process
	waited   sync.Once
	result   Result
	err      error

	proxyDenials func() []policy.Denial
	endInDraft   func() error
}

// Signal sends a signal to the command, unless it has ended. A foreground
// command that just got it as a member of this job does not get it twice.
func (p *Process) Signal(signal syscall.Signal) { p.process.Signal(signal) }

// Cancel ends the command and all that it started: TERM, then KILL after the
// grace. It does not wait.
func (p *Process) Cancel() { p.process.Cancel() }

// Wait waits for the command to end and for its output to be copied. It calls
// onStop as [client.Process.Wait] does.
func (p *Process) Wait(onStop func()) (Result, error) {
	p.waited.Do(func() {
		var failure error
		p.result, failure = p.process.Wait(onStop)
		p.prepared.announcer.stop()
		if ended := cmp.Or(p.prepared.instance.keeper.Failure(), p.prepared.instance.tripwires.Failure()); ended != nil && failure != nil {
			failure = ended
		}
		byProxy := p.proxyDenials()
		p.result.Denials = explain.Merge(byProxy)
		if err := p.endInDraft(); err != nil {
			p.result.Warnings = append(p.result.Warnings, "cannot note what the command changed in the draft, so apply may report more conflicts: "+err.Error())
		}
		p.prepared.release(&p.result)
		if err := p.prepared.streams.finish(); err != nil && failure == nil {
			failure = policy.Errorf(policy.IOError, "the command ran, but its input or output was not all copied: %w", err).
				Hint("check the reader and writers that it was given")
		}
		if failure != nil {
			p.result.ExitCode, p.err = policy.AsError(failure).Code.ExitCode(), failure
		}
		if p.result.ExitCode != 0 || p.prepared.explainsSuccess {
			p.result.Denials = explain.Merge(p.result.Denials, p.prepared.failure(p.process.Refusals(), byProxy).Denials())
		}
		for _, amend := range p.prepared.after {
			amend(&p.result)
		}
	})
	return p.result, p.err
}
