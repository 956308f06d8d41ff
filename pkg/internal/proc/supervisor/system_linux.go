package supervisor

import (
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

const waitOptions = syscall.WUNTRACED | syscall.WALL

func (*Supervisor) spawn(m *wire.Start, stdio []int) (int, error) {
	var cgroup int
	if last := len(stdio) - 1; m.InCgroup {
		stdio, cgroup = stdio[:last], stdio[last]
	}
	terminal := noTerminal
	if last := len(stdio) - 1; m.OwnTerminal {
		stdio, terminal = stdio[:last], stdio[last]
	}
	attr := keepInherited(attributes(m, stdio)) // a sandbox's PID 1 has marked all of its own to be closed
	attr.Sys.UseCgroupFD, attr.Sys.CgroupFD = m.InCgroup, cgroup
	if m.Heritage.IsSet {
		defer assume(m.Heritage)()
	}
	if m.OwnTerminal || schedulingFor(m) != nil {
		return forkLeader(m, attr, terminal)
	}
	return forkExec(m, attr)
}

// assume makes a heritage this process's own for the time of a fork, as Go can do
// nothing between that and the exec.
func assume(h wire.Heritage) (restore func()) {
	umask := unix.Umask(h.Umask)
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // none of these can fail
	_ = unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: min(h.OpenFiles, files.Max), Max: files.Max})
	for _, ignored := range h.Ignored {
		signal.Ignore(ignored)
	}
	return func() {
		unix.Umask(umask)
		_ = unix.Setrlimit(unix.RLIMIT_NOFILE, &files)
		for _, ignored := range h.Ignored {
			wire.SetAction(ignored, wire.Action{})
		}
	}
}

// reapIfQuick waits a moment for the only command to end, unless anything else wants attention.
func (s *Supervisor) reapIfQuick() {
	for pid := range s.running { // nothing else changes that yet
		process, err := unix.PidfdOpen(pid, 0)
		if err != nil {
			return
		}
		ended := wire.ComesFirst(process, append(s.Callers, s.conn.FD())...)
		var status syscall.WaitStatus
		if wire.CloseAll(process); ended {
			if reaped, _ := syscall.Wait4(pid, &status, waitOptions|syscall.WNOHANG, nil); reaped == pid {
				s.changed(pid, status)
			}
		}
	}
}

// cleanUp has nothing to do: a sandbox's own directories end with it.
func (*Supervisor) cleanUp() {}

// unblockSignals clears the mask that the launcher was started with, which
// commands would otherwise inherit from this thread.
func unblockSignals() {
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil) // cannot fail with a valid set
}
