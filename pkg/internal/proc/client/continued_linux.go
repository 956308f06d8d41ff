package client

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// continuedDuring reports whether this process got SIGCONT while wait ran. Package signal would
// tell that too late. So a blocked stop signal is left pending, which the kernel discards at a SIGCONT.
func continuedDuring(wait func()) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// None of these calls can fail.
	marker, previous := signalSet(unix.SIGTTIN), new(unix.Sigset_t)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, marker, previous)
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, previous, nil) }()
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.SIGTTIN)
	wait()
	// A change of mask makes this thread take a Ctrl-Z that another has been slow to.
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, signalSet(unix.SIGTTOU), nil)
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(marker)), 0, uintptr(unsafe.Pointer(new(unix.Timespec))), 8, 0, 0)
	return errno != 0
}
