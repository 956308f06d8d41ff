package guard

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// parentWatch is a pidfd: unlike a PID it cannot come to mean another process,
// and unlike the parent-death signal it does not follow a single thread.
type parentWatch int

func openWatch(pid int) (parentWatch, error) {
	fd, err := unix.PidfdOpen(pid, 0)
	return parentWatch(fd), os.NewSyscallError("pidfd_open", err)
}

// ended reports whether the process has, and may wait until then.
func (w parentWatch) ended(wait bool) (bool, error) {
	milliseconds := 0
	if wait {
		milliseconds = -1
	}
	watched := []unix.PollFd{{Fd: int32(w), Events: unix.POLLIN}}
	for {
		switch _, err := unix.Poll(watched, milliseconds); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return false, os.NewSyscallError("poll", err)
		case watched[0].Revents&(unix.POLLERR|unix.POLLNVAL) != 0:
			return false, errors.New("poll gave no verdict")
		default:
			return watched[0].Revents != 0, nil
		}
	}
}

// keepDaemons has orphans come to this process, so that a daemon stays in its tree.
func keepDaemons() error {
	return os.NewSyscallError("become a subreaper", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}
