package seccomp

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listener is told of each refused IPv4 socket. It can only refuse: if it goes,
// the kernel fails the call by itself.
type Listener int

// NoListener is what [Install] returns if none was wanted or could be had.
const NoListener Listener = -1

// The kernel's struct seccomp_notif and seccomp_notif_resp.
type (
	notification struct {
		id     uint64
		thread uint32
		_      uint32
		_      [64]byte
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		_     uint32
	}
)

// Serve refuses calls for ever. It names each one's thread to saw first, while
// that thread is still there to be looked at.
func (l Listener) Serve(saw func(thread int)) {
	defer func() { _ = unix.Close(int(l)) }()
	for {
		var call notification
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call)))
		if errors.Is(errno, unix.EINTR) || errors.Is(errno, unix.ENOENT) {
			continue
		}
		if errno != 0 {
			return
		}
		saw(int(call.thread))
		refusal := response{id: call.id, errno: -int32(unix.EPERM)}
		// This fails only if the caller has been killed meanwhile.
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&refusal)))
	}
}
