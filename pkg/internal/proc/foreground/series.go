package foreground

import (
	"context"
	"os"
	"sync"
	"syscall"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

// Series runs foreground commands one after another, as an interactive shell
// does. Ctrl-C ends only the current one; TERM and HUP end this process too.
type Series struct {
	job *Job

	mu      sync.Mutex
	busy    bool // a command or other work is under way
	current Process
	cancel  func()         // ends the work given to Do
	early   syscall.Signal // came while the command was being prepared
	fatal   syscall.Signal // TERM or HUP, once one has come
	cleanUp func()
}

// NewSeries takes over this process's signals. It calls cleanUp before it exits
// because of one.
func NewSeries(cleanUp func()) *Series {
	s := &Series{job: ShareSignals(), cleanUp: cleanUp}
	s.job.earlySignal()
	go s.job.relaySignals(s.caught)
	return s
}

func (s *Series) caught(caught syscall.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if caught == syscall.SIGTERM || caught == syscall.SIGHUP {
		s.fatal = caught
	}
	switch {
	case s.current != nil && s.fatal != 0:
		s.current.Cancel()
	case s.current != nil:
		s.current.Signal(caught)
	case s.busy && (caught == syscall.SIGINT || s.fatal != 0):
		if s.early = caught; s.cancel != nil {
			s.cancel()
		}
	default:
		s.exitIfFatal()
	}
}

func (s *Series) exitIfFatal() {
	if s.fatal != 0 {
		s.cleanUp()
		os.Exit(policy.ExitSignal + int(s.fatal))
	}
}

// Run prepares and runs one command, and prints its warnings.
func (s *Series) Run(prepare func() (Command, error)) (client.Result, error) {
	s.locked(func() { s.busy, s.early = true, 0 })
	defer s.locked(func() {
		s.busy, s.current = false, nil
		s.exitIfFatal()
	})
	prepared, err := prepare()
	if err != nil {
		return client.Result{}, err
	}
	var result client.Result
	s.locked(func() {
		if s.early != 0 {
			prepared.Discard()
			result = killedBy(s.early)
		} else {
			s.current, err = prepared.Start()
		}
	})
	if s.current == nil {
		return result, err
	}
	result, err = s.current.Wait(stopJob)
	s.job.awaitRelayedSignals()
	s.job.reclaimTerminal()
	return result, Report(result, err)
}

// Do takes a command's place in the series for work that this process does
// itself. A signal that would end a command ends the work's context.
func (s *Series) Do(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.locked(func() { s.busy, s.cancel = true, cancel })
	defer s.locked(func() {
		s.busy, s.cancel = false, nil
		s.exitIfFatal()
	})
	work(ctx)
}

// Interrupt does to the current work or command what Ctrl-C would.
func (s *Series) Interrupt() { s.caught(syscall.SIGINT) }

// WhileIdle is for preparation that waits for a person. Meanwhile TERM and HUP
// end this process at once, as they do between commands.
func (s *Series) WhileIdle(wait func()) {
	s.locked(func() {
		s.busy = false
		s.exitIfFatal()
	})
	defer s.locked(func() { s.busy = true })
	wait()
}

func (s *Series) locked(act func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	act()
}
