package supervisor

import (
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
	attr := keepInherited(attributes(m, stdio)) // a sandbox's PID 1 has marked all of its own to be closed
	attr.Sys.UseCgroupFD, attr.Sys.CgroupFD = m.InCgroup, cgroup
	return forkExec(m, attr)
}

// cleanUp has nothing to do: a sandbox's own directories end with it.
func (*Supervisor) cleanUp() {}

// unblockSignals clears the mask that the launcher was started with, which
// commands would otherwise inherit from this thread.
func unblockSignals() {
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil) // cannot fail with a valid set
}
