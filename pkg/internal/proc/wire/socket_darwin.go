package wire

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS cannot make or receive a socket with close-on-exec already set.
const receiveFlags = 0

func socketPair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		keepFromChildren(fds[:])
	}
	return fds, err
}

// keepFromChildren is in time for received descriptors: only a supervisor gets
// any, and it forks from the goroutine that receives.
func keepFromChildren(fds []int) {
	for _, fd := range fds {
		unix.CloseOnExec(fd)
	}
}
