//go:build unix

package box

import (
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

func isInFront(terminal *os.File) bool {
	group, err := wire.ForegroundGroup(int(terminal.Fd()))
	return err == nil && group == unix.Getpgrp()
}

// unread is the number of bytes waiting in a pipe.
func unread(pipe *os.File) (waiting int64) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed pipe has none
			n, _ := unix.IoctlGetInt(int(fd), ioctlUnread)
			waiting = int64(n)
		})
	}
	return waiting
}

// inheritedPipe copies a descriptor, if it is a pipe that this process was started
// with. All that it has opened itself are closed on exec.
func inheritedPipe(number int) (*os.File, error) {
	var info unix.Stat_t
	if !wire.IsInherited(number) || unix.Fstat(number, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFIFO {
		return nil, nil //nolint:nilerr // what is not open is no pipe
	}
	copied, err := unix.FcntlInt(uintptr(number), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(copied), "pipe"), nil
}
