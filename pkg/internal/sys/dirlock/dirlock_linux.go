package dirlock

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC

// Mark marks dir, which need not exist, until every copy of the descriptor is closed.
func Mark(dir string) (int, error) {
	parent, err := unix.Open(filepath.Dir(dir), flags, 0)
	if err == nil {
		if err = unix.FcntlFlock(uintptr(parent), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK, Start: offset, Len: 1}); err == nil {
			return parent, nil
		}
		_ = unix.Close(parent)
	}
	return -1, &os.PathError{Op: "lock", Path: filepath.Dir(dir), Err: err}
}

// IsMarked reports whether dir is marked, or leads through a link to a name that is.
func IsMarked(dir string) bool {
	for range 40 {
		parent, name := filepath.Split(dir)
		if isLocked(parent) {
			return true
		}
		target, err := os.Readlink(parent + name)
		if dir = filepath.Clean(target); err != nil {
			break
		}
		if !filepath.IsAbs(dir) {
			dir = parent + dir
		}
	}
	return false
}

func isLocked(dir string) bool {
	fd, err := unix.Open(dir, flags, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1}
	return unix.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// offset is any byte that other programs are unlikely to lock by itself.
const offset = 0x7a756e6f
