package mount

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Namespace is a running sandbox's mount namespace, and the user namespace that
// owns it. Whoever made the sandbox has every capability there, and its commands none.
type Namespace struct{ mounts, user int }

// OpenNamespace opens that of a process, and checks that it has the inode number
// that the launcher reported: the PID could have passed to another process.
func OpenNamespace(pid int, inode uint64) (Namespace, error) {
	path := "/proc/" + strconv.Itoa(pid) + "/ns/mnt"
	mounts, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return Namespace{}, &os.PathError{Op: "open", Path: path, Err: err}
	}
	var stat unix.Stat_t
	if err = unix.Fstat(mounts, &stat); err == nil && stat.Ino != inode {
		err = errors.New("it is not the sandbox's")
	}
	user := -1
	if err == nil {
		user, err = unix.IoctlRetInt(mounts, unix.NS_GET_USERNS)
	}
	if err != nil {
		_ = unix.Close(mounts)
		return Namespace{}, &os.PathError{Op: "join", Path: path, Err: err}
	}
	return Namespace{mounts, user}, nil
}

// Close lets the namespace end with its last process.
func (ns Namespace) Close() {
	_, _ = unix.Close(ns.mounts), unix.Close(ns.user)
}
