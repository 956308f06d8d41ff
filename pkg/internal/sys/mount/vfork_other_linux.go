//go:build !amd64 && !arm64

package mount

import "syscall"

// vfork fails: there is no sandbox on this architecture.
func vfork() int { return -int(syscall.ENOSYS) }
