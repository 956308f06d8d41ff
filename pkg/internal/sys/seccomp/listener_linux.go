package seccomp

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listener answers the calls that the filter holds. It must stay open while any
// command lives: otherwise a command could install its own, whose answers would win.
type Listener int

// NoListener is what [Install] returns if none could be had.
const NoListener Listener = -1

// Call is a system call that waits for an answer: the kernel's struct seccomp_notif.
// Its arguments cannot change, but the memory and descriptors that they name can.
type Call struct {
	id     uint64
	Thread int32
	_      uint32
	Number int32
	_      uint32
	_      uint64
	Args   [6]uint64
}

// Int is an argument as the kernel reads an int.
func (c *Call) Int(n int) int { return int(int32(c.Args[n])) }

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// Receive waits for a call. It fails if the caller has been interrupted meanwhile.
func (l Listener) Receive() (call Call, err error) {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 {
		return call, errno
	}
	return call, nil
}

// Waits reports whether the call is still held. If so, what was read of its
// thread before was not read of another with the same number.
func (l Listener) Waits(call *Call) bool {
	// Every kernel takes the request's first number, which had the wrong direction.
	const idValid = 0x80082102
	return l.request(idValid, unsafe.Pointer(&call.id))
}

// Answer ends the call without the kernel's making it. Zero is success.
func (l Listener) Answer(call *Call, errno unix.Errno) {
	l.request(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: call.id, errno: -int32(errno)}))
}

// Resume has the kernel make the call. That must be safe whatever the caller's
// memory and descriptors hold by then, since another thread can change both.
func (l Listener) Resume(call *Call) {
	l.request(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
}

// StayOnCPU has a caller and the listener hand one processor to each other, which
// is faster than waking another. Before Linux 6.6 it does nothing.
func (l Listener) StayOnCPU() {
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
}

// request fails only if the caller has been interrupted or killed.
func (l Listener) request(number uintptr, argument unsafe.Pointer) bool {
	for {
		if _, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(l), number, uintptr(argument)); errno != unix.EINTR {
			return errno == 0
		}
	}
}
