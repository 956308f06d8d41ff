//go:build unix

package box

import (
	"os"
	"strconv"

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

// isInheritedPipe reports whether a descriptor is a pipe that this process was started
// with. All that it has opened itself are closed on exec.
func isInheritedPipe(number int) bool {
	var info unix.Stat_t
	return wire.IsInherited(number) && unix.Fstat(number, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFIFO
}

func duplicate(number int) (*os.File, error) {
	copied, err := unix.FcntlInt(uintptr(number), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(copied), "/dev/fd/"+strconv.Itoa(number)), nil
}
