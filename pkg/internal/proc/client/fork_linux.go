package client

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/sysmon"
)

// fork starts the program with the terminal's signals blocked, and with
// no parent-death signal. If bwrap dies just after it forks, its child waits for
// it for ever; left alone, the supervisor sees the socket close and exits.
func fork(program Program, attr *syscall.ProcAttr) (int, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var blocked, previous unix.Sigset_t
	for _, signal := range append(wire.RelayedSignals(), syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGALRM, syscall.SIGPIPE) {
		blocked.Val[0] |= 1 << (signal.(syscall.Signal) - 1)
	}
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &previous); err != nil {
		return 0, err
	}
	sysmon.Restore()
	pid, err := syscall.ForkExec(program.Path, program.Args, attr)
	if isOnlyCommand {
		sysmon.Quiet()
		time.AfterFunc(50*time.Millisecond, sysmon.RestoreAll) // a start takes less
	}
	return pid, errors.Join(err, unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil))
}

func namelessFile() (int, error) {
	fd, err := unix.MemfdCreate("log", unix.MFD_CLOEXEC)
	return fd, os.NewSyscallError("memfd_create", err)
}
