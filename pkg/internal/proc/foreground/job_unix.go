//go:build unix

package foreground

import (
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
)

// Job is this process's part in the shell job that it shares with the command.
type Job struct {
	// KeepStdout says that this process writes the command's output itself.
	KeepStdout bool
	// Explain has refusals told even after exit 0.
	Explain bool

	continued   chan struct{} // told of each SIGCONT that has been passed on
	signals     chan os.Signal
	direct      *direct
	ignored     []os.Signal
	interrupted atomic.Bool
	terminal    int  // the controlling terminal, or -1
	inFront     bool // this job had the terminal when it started
}

// CatchSignals starts to catch the signals that are meant for the command. Until then a
// signal ends this process, and nothing has run. Nothing else in it may ask package signal for them.
func CatchSignals() *Job { return newJob(true) }

// ShareSignals is a slower [CatchSignals], for a process that has other uses for them.
func ShareSignals() *Job { return newJob(false) }

func newJob(isAlone bool) *Job {
	j := &Job{continued: make(chan struct{}, 1), signals: make(chan os.Signal, 16), terminal: -1}
	if fd, ok := client.OpenTerminal(); ok {
		group, err := wire.ForegroundGroup(fd)
		j.terminal, j.inFront = fd, err == nil && group == unix.Getpgrp()
	}
	var caught []os.Signal
	for _, relayed := range wire.RelayedSignals() {
		if signal.Ignored(relayed) {
			j.ignored = append(j.ignored, relayed)
		} else {
			caught = append(caught, relayed)
		}
	}
	if isAlone && j.terminal < 0 {
		j.direct = catchDirectly(caught)
	}
	if j.direct == nil {
		signal.Notify(j.signals, caught...)
	}
	return j
}

// Release lets signals end this process again, after [Job.Run].
func (j *Job) Release() {
	j.direct.release()
	signal.Reset(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
}

// earlySignal returns a signal that came before the command could take it.
func (j *Job) earlySignal() (syscall.Signal, bool) {
	// The command has inherited these as ignored, as under nohup, but may yet
	// set a handler.
	for _, ignored := range j.ignored {
		defer signal.Notify(j.signals, ignored)
	}
	for j.direct.take(j.signals); len(j.signals) > 0; {
		if caught := (<-j.signals).(syscall.Signal); caught != syscall.SIGCONT {
			j.interrupted.Store(caught == syscall.SIGINT)
			return caught, true
		}
	}
	return 0, false
}

// stopJob follows a command that has stopped. An editor suspends itself by
// signalling its group, which a sandbox limits to its own processes.
func stopJob() { _ = unix.Kill(0, unix.SIGTSTP) }

func (j *Job) endsAtOnce(process Process) bool {
	quick, ok := process.(Quick)
	return ok && j.direct != nil && quick.EndsAtOnce(j.direct.pipe)
}

// relaySignals passes on every signal that is meant for the command.
func (j *Job) relaySignals(relay func(syscall.Signal)) {
	if os.Getpid() == 1 {
		signal.Notify(j.signals, syscall.SIGCHLD)
	}
	j.direct.forward(j.signals)
	for caught := range j.signals {
		switch caught {
		case syscall.SIGCHLD:
			reapOrphans()
			continue
		case syscall.SIGINT:
			j.interrupted.Store(true)
		}
		relay(caught.(syscall.Signal))
		if caught == syscall.SIGCONT && len(j.continued) == 0 {
			j.continued <- struct{}{}
		}
	}
}

// awaitRelayedSignals returns once the signals sent so far have been passed on, so
// that a Ctrl-C for one command is not taken for the next one's. It sends itself
// SIGCONT as a marker: that is harmless, and having a higher number than SIGINT,
// it is delivered after it.
func (j *Job) awaitRelayedSignals() {
	select {
	case <-j.continued:
	default:
	}
	if j.terminal >= 0 && unix.Kill(os.Getpid(), unix.SIGCONT) == nil {
		select {
		case <-j.continued:
		case <-time.After(time.Second):
		}
	}
}

// ReapAsInit reaps orphans from now on, if this process is a container's PID 1.
// It is for a program that runs no foreground command.
func ReapAsInit() {
	if os.Getpid() == 1 {
		go (&Job{signals: make(chan os.Signal, 1)}).relaySignals(func(syscall.Signal) {})
	}
}

// reapOrphans does the duty of a container's PID 1.
func reapOrphans() {
	for {
		if pid, _ := unix.Wait4(-1, nil, unix.WNOHANG, nil); pid <= 0 {
			return
		}
	}
}

// releasePipes lets go of stdin and stdout, so that the rest of a pipeline
// sees it at once when the command closes them.
func (j *Job) releasePipes() {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer wire.CloseAll(null)
	count := 2
	if j.KeepStdout {
		count = 1
	}
	for fd := range count {
		var file unix.Stat_t
		if unix.Fstat(fd, &file) == nil && (file.Mode&unix.S_IFMT == unix.S_IFIFO || file.Mode&unix.S_IFMT == unix.S_IFSOCK) {
			_ = unix.Dup2(null, fd) // otherwise it is closed at exit
		}
	}
}

// reclaimTerminal takes the terminal back from a job of the command's that has
// gone. A shell inside cannot give it back: it cannot name a group outside.
// A background job leaves it alone: the job that has gone was someone else's.
func (j *Job) reclaimTerminal() {
	if !j.inFront {
		return
	}
	group, err := wire.ForegroundGroup(j.terminal)
	if err == nil && group > 0 && errors.Is(unix.Kill(-group, 0), unix.ESRCH) {
		signal.Ignore(syscall.SIGTTOU)
		_ = unix.IoctlSetPointerInt(j.terminal, unix.TIOCSPGRP, unix.Getpgrp()) // a job-control shell would do it anyway
	}
}

// exit returns the command's code, unless Ctrl-C killed it. A shell ends a loop
// or script only if its child died of that signal, so then this process does.
func (j *Job) exit(result client.Result) int {
	if session, _ := unix.Getsid(0); result.Signal == syscall.SIGINT && j.terminal >= 0 && session != os.Getpid() && j.interrupted.Load() {
		signal.Reset(syscall.SIGINT)
		if unix.Kill(os.Getpid(), unix.SIGINT) == nil {
			time.Sleep(100 * time.Millisecond) // another thread takes the signal
		}
	}
	return result.ExitCode
}

// InFront reports whether this process may read its terminal without being stopped.
func InFront() bool {
	group, err := wire.ForegroundGroup(unix.Stdin)
	return err == nil && group == unix.Getpgrp()
}
