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
