package safefile

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/paths"
)

// searchOnly opens a directory that need not be readable.
const searchOnly = unix.O_PATH

// chmodAt goes by way of a descriptor, since only Linux 6.6 and later can be told not to follow a link.
func chmodAt(dir int, name string, mode uint32) error {
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return unix.ELOOP
	}
	return unix.Chmod(paths.OfDescriptor(fd), mode)
}

// WithoutCapabilities calls act with no more right to files than a confined
// command has, which for root is less than usual.
func WithoutCapabilities(act func() error) error {
	if os.Geteuid() != 0 {
		return act()
	}
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread() // never unlocked, so that the thread ends with act
		var none [2]unix.CapUserData
		err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
		if err == nil {
			err = act()
		}
		done <- err
	}()
	return <-done
}
