//go:build unix

package client

import (
	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

// OpenTerminal opens this process's controlling terminal, if it has one.
func OpenTerminal() (fd int, ok bool) {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	return fd, err == nil
}

// HasTerminal reports whether this process has a controlling terminal.
func HasTerminal() bool {
	fd, ok := OpenTerminal()
	if ok {
		wire.CloseAll(fd)
	}
	return ok
}
