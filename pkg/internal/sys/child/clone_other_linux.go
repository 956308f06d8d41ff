//go:build !amd64 && !arm64

package child

import (
	"syscall"
	"unsafe"
)

// Supported is false: there is no sandbox on this architecture.
const Supported = false

func clone(uintptr, unsafe.Pointer, *List, func(*List)) int { return -int(syscall.ENOSYS) }
