//go:build unix

package foreground

import (
	"os"
	"syscall"
)

// ReadWaiting returns up to limit bytes that are already in a pipe. A process
// that the command left behind may still hold its other end.
func ReadWaiting(pipe *os.File, limit int) string {
	fd := int(pipe.Fd())
	buffer := make([]byte, limit)
	if syscall.SetNonblock(fd, true) != nil {
		return ""
	}
	n, _ := syscall.Read(fd, buffer)
	return string(buffer[:max(n, 0)])
}
