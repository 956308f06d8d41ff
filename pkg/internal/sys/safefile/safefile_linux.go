package safefile

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// searchOnly opens a directory that need not be readable.
const searchOnly = unix.O_PATH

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
