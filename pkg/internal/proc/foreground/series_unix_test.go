//go:build unix

package foreground

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"zuno/pkg/internal/proc/client"
)

// stub is a command that runs in this process.
type stub struct{ run func() }

func (s stub) Start() (Process, error) { return s, nil }
func (stub) Discard()                  {}
func (stub) Signal(syscall.Signal)     {}
func (stub) Cancel()                   {}

func (s stub) Wait(func()) (client.Result, error) {
	s.run()
	return client.Result{}, nil
}

// Ctrl-C reaches the command and this process at once, so the command can be gone
// before this process has handled its own copy. Here that copy is held back for as
// long as possible: until another signal waits behind it, or the next command has come.
func TestALateCtrlCSparesTheNextCommand(t *testing.T) {
	job := CatchSignals()
	job.earlySignal()
	defer signal.Stop(job.signals)
	job.terminal, job.inFront = int(os.Stdin.Fd()), false // any descriptor says that there is a terminal
	series := &Series{job: job}

	held, nextCame, handled := make(chan struct{}), make(chan struct{}, 1), make(chan struct{})
	go job.relaySignals(func(caught syscall.Signal) {
		if caught == syscall.SIGINT {
			defer close(handled)
			close(held)
			for len(job.signals) == 0 && len(nextCame) == 0 {
				time.Sleep(time.Millisecond)
			}
		}
		series.caught(caught)
	})

	_, err := series.Run(func() (Command, error) {
		return stub{func() {
			if err := syscall.Kill(os.Getpid(), syscall.SIGINT); err != nil {
				t.Fatal(err)
			}
			<-held
		}}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	ran := false
	result, err := series.Run(func() (Command, error) {
		nextCame <- struct{}{}
		<-handled
		return stub{func() { ran = true }}, nil
	})
	if !ran || result.ExitCode != 0 || err != nil {
		t.Errorf("the first command's Ctrl-C ended the second: %+v, %v", result, err)
	}
}
