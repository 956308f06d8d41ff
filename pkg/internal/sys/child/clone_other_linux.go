//go:build !amd64 && !arm64

package child

import (
	"syscall"
	"unsafe"
)

// clone fails: there is no sandbox on this architecture.
func clone(uintptr, unsafe.Pointer, *List, func(*List)) int { return -int(syscall.ENOSYS) }
