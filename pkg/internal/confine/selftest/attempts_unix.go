//go:build unix

package selftest

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

func closing(fd int, err error) syscall.Errno {
	if err == nil {
		_ = unix.Close(fd) // only the opening is of interest
	}
	return errno(err)
}

func errno(err error) syscall.Errno {
	number, _ := errors.AsType[syscall.Errno](err)
	return number
}
