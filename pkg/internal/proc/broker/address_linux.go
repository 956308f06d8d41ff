package broker

import (
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
)

// address is the bytes of a struct sockaddr.
type address string

const (
	maxAddress = 128
	// unixFamily starts a Unix address, on a little-endian machine.
	unixFamily = "\x01\x00"
)

// unixName is the path, or the NUL and abstract name, of a valid Unix address.
// It is "" for any other.
func (a address) unixName() string {
	name, ok := strings.CutPrefix(string(a), unixFamily)
	if !ok || len(a) > unix.SizeofSockaddrUnix {
		return ""
	}
	if !isAbstract(name) {
		name, _, _ = strings.Cut(name, "\x00")
	}
	return name
}

// isUnix decides whether a connect is checked. A Unix socket takes no address of another family.
func (a address) isUnix() bool { return strings.HasPrefix(string(a), unixFamily) }

func isAbstract(name string) bool { return strings.HasPrefix(name, "\x00") }

// addressOf leads to an open socket file, whatever becomes of its path.
func addressOf(file int) address { return address(unixFamily + paths.OfDescriptor(file)) }

func connectTo(fd int, to address) error {
	if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(unsafe.StringData(string(to)))), uintptr(len(to))); errno != 0 {
		return errno
	}
	return nil
}

// knock returns nil if a socket of this kind listens at a Unix address, and
// otherwise what connect would. The listener notices nothing: the socket that
// asks is connected already, which is the last thing that the kernel checks.
func knock(kind int, at address) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer wire.CloseAll(pair[:]...)
	if err := connectTo(pair[0], at); !errors.Is(err, unix.EISCONN) && !errors.Is(err, unix.EAGAIN) {
		return err
	}
	return nil
}
