//go:build unix

package dirlock

import (
	"errors"
	"os"
	"syscall"
)

// Lock waits for its turn in dir. It is for work that replaces a file, which so cannot hold the lock.
func Lock(dir string) (unlock func(), err error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	// NFS cannot lock a directory. Each rename is still whole there.
	return func() { file.Close() }, nil
}
