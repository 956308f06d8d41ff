package relay

import (
	"errors"
	"math/bits"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// Terminal joins the real terminal to a pseudo-terminal.
type Terminal struct {
	// Slave is the command's end. Bit N of Replaces says that it stands for descriptor N.
	Slave    int
	Replaces uint8

	real, master int
	// ended is a pipe, which [Terminal.Close] closes to wake the copiers.
	ended   [2]int
	copiers sync.WaitGroup
	keys    chan os.Signal

	mu sync.Mutex
	// given are the modes that the slave started with.
	given unix.Termios
	// taken means that the real terminal is raw, and saved has its modes from before.
	taken       bool
	saved       unix.Termios
	interrupted bool
	closed      bool
}

const openFlags = unix.O_RDWR | unix.O_CLOEXEC | unix.O_NOCTTY | unix.O_NONBLOCK

// Open returns nil if this process has no terminal. Otherwise it is for the first
// one among the stdio, or else the controlling one.
func Open() (*Terminal, error) {
	t := new(Terminal)
	path, device := "/dev/tty", uint32(0)
	for fd := range 3 {
		this, err := unix.IoctlGetUint32(fd, unix.TIOCGDEV)
		if err != nil || (t.Replaces != 0 && this != device) {
			continue
		}
		if _, err := wire.ForegroundGroup(fd); err != nil && t.Replaces == 0 { // it is not the controlling one
			path = paths.OfDescriptor(fd)
		}
		t.Replaces, device = t.Replaces|1<<fd, this
	}
	// Opened anew, it can be non-blocking for this process alone.
	var err error
	if t.real, err = unix.Open(path, openFlags, 0); err != nil {
		if t.Replaces == 0 {
			return nil, nil
		}
		// After su, only the inherited descriptor will do.
		t.real = bits.TrailingZeros8(t.Replaces)
		if t.real, err = unix.FcntlInt(uintptr(t.real), unix.F_DUPFD_CLOEXEC, 3); err != nil {
			return nil, os.NewSyscallError("fcntl", err)
		}
	}
	if err := t.openPair(); errors.Is(err, unix.ENOSPC) {
		return nil, policy.Errorf(policy.IOError, "the system is out of pseudo-terminals").Hint("close some terminals, or raise the sysctl kernel.pty.max")
	} else if err != nil {
		return nil, &os.PathError{Op: "make a terminal with", Path: "/dev/ptmx", Err: err}
	}
	t.copyModes()
	t.copySize()
	return t, nil
}

func (t *Terminal) openPair() (err error) {
	if t.master, err = unix.Open("/dev/ptmx", openFlags, 0); err != nil {
		return err
	}
	if err := unix.IoctlSetPointerInt(t.master, unix.TIOCSPTLCK, 0); err != nil {
		return err
	}
	slave, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(t.master), unix.TIOCGPTPEER, openFlags)
	if t.Slave = int(slave); errno != 0 {
		return errno
	}
	return unix.Pipe2(t.ended[:], unix.O_CLOEXEC)
}

// A terminal's calls fail only once it has been hung up, and then nothing is left to do.

func modesOf(fd int) (modes unix.Termios) {
	if got, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil {
		modes = *got
	}
	return modes
}

func setModes(fd int, modes unix.Termios) { _ = unix.IoctlSetTermios(fd, unix.TCSETS, &modes) }

func (t *Terminal) copyModes() {
	setModes(t.Slave, modesOf(t.real))
	t.given = modesOf(t.Slave)
}

func (t *Terminal) copySize() {
	if size, err := unix.IoctlGetWinsize(t.real, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(t.master, unix.TIOCSWINSZ, size)
	}
}

// inFront is also true on a terminal that has no job control for this process.
func (t *Terminal) inFront() bool {
	group, err := wire.ForegroundGroup(t.real)
	return err != nil || group == unix.Getpgrp()
}
