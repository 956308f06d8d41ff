package foreground

import (
	"os"
	"os/signal"
	"syscall"

	"zuno/pkg/sandbox"
)

// job outlives Ctrl-C, which the console also gives to the command. Closing the
// console or logging off arrives as TERM.
type job struct{ signals chan os.Signal }

func newJob() *job {
	j := &job{make(chan os.Signal, 16)}
	signal.Notify(j.signals, syscall.SIGINT, syscall.SIGTERM)
	return j
}

// pending returns a signal that came before the command could take it.
func (j *job) pending() (syscall.Signal, bool) {
	if len(j.signals) == 0 {
		return 0, false
	}
	return (<-j.signals).(syscall.Signal), true
}

func (j *job) follow(process *sandbox.Process) { go j.each(process.Signal) }

func (j *job) each(relay func(syscall.Signal)) {
	for caught := range j.signals {
		relay(caught.(syscall.Signal))
	}
}

func (*job) exit(result sandbox.Result) int { return result.ExitCode }

// Windows has no job control, and Zuno keeps its pipes until it exits.

func (*job) reclaimTerminal() {}
func releasePipes(int)        {}
func stopJob()                {}

// ReapAsInit does nothing: Windows has no orphans to reap.
func ReapAsInit() {}

// catchUp does nothing: Windows has no signal to follow a Ctrl-C with.
func (*job) catchUp() {}
