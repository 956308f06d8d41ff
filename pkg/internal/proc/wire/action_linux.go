package wire

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Action is what the kernel does with a signal. The zero value is the default.
type Action [4]uint64

// SetAction returns the previous action. Package signal has no way back to the default.
// KILL and STOP have no action to set.
func SetAction(signal syscall.Signal, action Action) (previous Action) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), uintptr(unsafe.Pointer(&previous)), 8, 0, 0)
	return previous
}

// ActionOf returns a signal's present action.
func ActionOf(signal syscall.Signal) (action Action) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
	return action
}
