package foreground

import (
	"os"
	"os/signal"
	"syscall"

	"zuno/pkg/internal/proc/client"
)

// Job outlives Ctrl-C, which the console also gives to the command. Closing the
// console or logging off arrives as TERM.
type Job struct {
	// KeepStdout says that this process writes the command's output itself.
	KeepStdout bool
	// Explain has refusals told even after exit 0.
	Explain bool

	signals chan os.Signal
}

// CatchSignals starts to catch the signals that are meant for the command.
func CatchSignals() *Job { return ShareSignals() }

// ShareSignals is the same here.
func ShareSignals() *Job {
	j := &Job{signals: make(chan os.Signal, 16)}
	signal.Notify(j.signals, syscall.SIGINT, syscall.SIGTERM)
	return j
}

// Release lets signals end this process again, after [Job.Run].
func (j *Job) Release() { signal.Stop(j.signals) }

func (*Job) endsAtOnce(Process) bool { return false }

// earlySignal returns a signal that came before the command could take it.
func (j *Job) earlySignal() (syscall.Signal, bool) {
	if len(j.signals) == 0 {
		return 0, false
	}
	return (<-j.signals).(syscall.Signal), true
}

func (j *Job) relaySignals(relay func(syscall.Signal)) {
	for caught := range j.signals {
		relay(caught.(syscall.Signal))
	}
}

func (*Job) exit(result client.Result) int { return result.ExitCode }

// Windows has no job control, and Zuno keeps its pipes until it exits.

func (*Job) reclaimTerminal() {}
func (*Job) releasePipes()    {}
func stopJob()                {}

// ReapAsInit does nothing: Windows has no orphans to reap.
func ReapAsInit() {}

// awaitRelayedSignals does nothing: Windows has no signal to follow a Ctrl-C with.
func (*Job) awaitRelayedSignals() {}

// InFront is false: there are no jobs.
func InFront() bool { return false }
