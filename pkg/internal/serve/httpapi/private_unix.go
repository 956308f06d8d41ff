//go:build unix

package httpapi

import "syscall"

// keepFilesPrivate makes a socket 0600 from its first instant, which chmod would not.
func keepFilesPrivate() (restore func()) {
	old := syscall.Umask(0o177)
	return func() { syscall.Umask(old) }
}
