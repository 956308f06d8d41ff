//go:build unix

package home

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// lockFile creates path if need be, and does not wait for its lock.
func lockFile(path string, kind lockKind) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	file := os.NewFile(uintptr(fd), path)
	if err = unix.Flock(fd, [...]int{shared: unix.LOCK_SH, exclusive: unix.LOCK_EX}[kind]|unix.LOCK_NB); err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, ErrInUse
	}
	return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
}

func isFull(file *os.File) bool {
	var volume unix.Statfs_t
	return unix.Fstatfs(int(file.Fd()), &volume) == nil && volume.Blocks > 0 && volume.Bavail == 0
}

func usage(info fs.FileInfo) (bytes int64, inode uint64, hasOtherNames bool) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Blocks * 512, stat.Ino, stat.Nlink > 1 && !info.IsDir()
}
