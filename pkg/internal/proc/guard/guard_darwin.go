package guard

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/supervisor"
)

// parentWatch is a kqueue. Its filter is attached to the process, not to its
// PID, and no child inherits it.
type parentWatch int

func openWatch(pid int) (parentWatch, error) {
	queue, err := unix.Kqueue()
	if err != nil {
		return 0, os.NewSyscallError("kqueue", err)
	}
	exit := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}
	_, err = unix.Kevent(queue, []unix.Kevent_t{exit}, nil, nil)
	return parentWatch(queue), os.NewSyscallError("kevent", err)
}

// ended reports whether the process has, and may wait until then.
func (w parentWatch) ended(wait bool) (bool, error) {
	timeout := new(unix.Timespec)
	if wait {
		timeout = nil
	}
	var events [1]unix.Kevent_t
	for {
		switch n, err := unix.Kevent(int(w), nil, events[:], timeout); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return false, os.NewSyscallError("kevent", err)
		case n == 0 && !wait:
			return false, nil
		case events[0].Fflags&unix.NOTE_EXIT == 0 || events[0].Flags&unix.EV_ERROR != 0:
			return false, errors.New("kevent gave no verdict")
		default:
			return true, nil
		}
	}
}

func keepDaemons() error { return supervisor.FollowTrees() }
