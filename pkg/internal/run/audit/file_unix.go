//go:build unix

package audit

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openFile avoids os.OpenFile, which spends system calls on offering a file to the poller.
func openFile(path string, how access) (*os.File, error) {
	flags := unix.O_RDONLY
	if how == exclusive {
		flags = unix.O_RDWR | unix.O_CREAT
	}
	for {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0o600)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

func tryLock(file *os.File, how access) (taken bool, err error) {
	kind := unix.LOCK_SH
	if how == exclusive {
		kind = unix.LOCK_EX
	}
	err = unix.Flock(int(file.Fd()), kind|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("flock", err)
}

func unlock(file *os.File) {
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN) // it fails only on a closed file, which holds no lock
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, unix.EINVAL) { // some file systems cannot sync a directory
		return err
	}
	return nil
}
