package client

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// DefaultGrace is the time between TERM and KILL when a tree is ended.
const DefaultGrace = 2 * time.Second

// Result is how a command ended. It converts to and from the public
// sandbox.Result, which documents each field.
type Result struct {
	ExitCode            int
	Signal              syscall.Signal
	TimedOut, Cancelled bool
	Warnings            []string
	Denials             []policy.Denial
}

// Process is a command that a supervisor has been asked to run.
type Process struct {
	// OnRefusal, if set, is called by Wait with what [wire.Refused] tells.
	OnRefusal func(wire.Refusal)

	supervisor Supervisor
	id         wire.ID
	events     <-chan wire.Message
	cancelled  atomic.Bool
	refusals   []wire.Refusal
	questions  int // asked about stops so far
}

// StartProcess has the supervisor run a command, with files as its descriptors.
// The caller must then call [Process.Wait], once.
func StartProcess(supervisor Supervisor, request *wire.Start, files []*os.File) (*Process, error) {
	events, err := supervisor.Start(request, files)
	if err != nil {
		return nil, err
	}
	return &Process{supervisor: supervisor, id: request.ID, events: events}, nil
}

// Signal sends a signal to the command, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) {
	p.supervisor.Send(&wire.Signal{ID: p.id, Signal: signal})
}

// Cancel ends the command and all that it started. It does not wait.
func (p *Process) Cancel() {
	p.cancelled.Store(true)
	p.supervisor.Send(&wire.Cancel{ID: p.id})
}

// Wait waits for the command to end. It calls onStop, unless that is nil, whenever
// a foreground command has stopped while this process has not. An error is a
// *policy.Error, and the result then has its exit code.
func (p *Process) Wait(onStop func()) (Result, error) {
	for ask := false; ; {
		event, isFresh := p.next(ask)
		ask = false
		switch event := event.(type) {
		case *wire.Stopped:
			// This process may have been stopped and continued with the command, even
			// since it asked the supervisor whether the command is stopped still.
			switch {
			case onStop == nil:
			case event.Question == p.questions && isFresh:
				onStop()
			case event.Question == p.questions || event.Question == 0:
				ask = true
			}
		case *wire.Refused:
			if p.OnRefusal != nil {
				p.OnRefusal(event.Refusal)
			}
		case *wire.Failed:
			return Result{ExitCode: event.Err.Code.ExitCode()}, &event.Err
		case *wire.Exited:
			p.refusals = event.Refusals
			result := Result{ExitCode: event.Code, Signal: event.Signal, TimedOut: event.TimedOut, Cancelled: p.cancelled.Load(), Warnings: event.Breaches}
			if event.TimedOut {
				result.ExitCode = policy.ExitTimeout
			}
			return result, nil
		}
	}
}

// next waits for an event. It is fresh if this process has not been continued since it asked about a stop.
func (p *Process) next(ask bool) (event wire.Message, isFresh bool) {
	if !ask {
		return <-p.events, false
	}
	p.questions++
	isFresh = !continuedDuring(func() {
		p.supervisor.Send(&wire.Stopped{ID: p.id, Question: p.questions})
		event = <-p.events
	})
	return event, isFresh
}

// Refusals are the system calls that the sandbox refused the command. They are
// known once Wait has returned.
func (p *Process) Refusals() []wire.Refusal { return p.refusals }
