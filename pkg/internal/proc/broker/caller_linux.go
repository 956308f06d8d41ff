package broker

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/seccomp"
)

// ErrNoListener is why there is no broker under a filter that has one already.
var ErrNoListener = errors.New("an outer system call filter holds the only listener")

// Check says why a sandbox started from here could not have its connections made.
func Check() error {
	if err := CheckReach(); err != nil {
		return err
	}
	if !seccomp.CanListen() {
		return ErrNoListener
	}
	return nil
}

// CheckReach says why this process could not take a descendant's sockets and read
// its memory. A broker would then fail TCP's connections too.
func CheckReach() error {
	// Scope 1 is enough, since PID 1 is every command's ancestor.
	if scope := readStart("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] > '1' {
		return errors.New("kernel.yama.ptrace_scope is above 1")
	}
	pidfd, err := unix.PidfdOpen(os.Getpid(), 0)
	if err != nil {
		return fmt.Errorf("pidfd_open: %w", err)
	}
	defer wire.CloseAll(pidfd)
	copied, err := unix.PidfdGetfd(pidfd, pidfd, 0)
	if err != nil {
		return fmt.Errorf("pidfd_getfd: %w", err)
	}
	wire.CloseAll(copied)
	if _, err := unix.ProcessVMReadv(os.Getpid(), nil, nil, 0); err != nil {
		return fmt.Errorf("process_vm_readv: %w", err)
	}
	return nil
}

func readStart(path string) []byte {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer wire.CloseAll(fd)
	text := make([]byte, 256)
	n, _ := unix.Read(fd, text)
	return text[:max(n, 0)]
}

// threads keeps a pidfd for each recent caller, since making one is slow.
type threads map[int]handle

// handle is a pidfd for a thread, or before Linux 6.9 for its process.
type handle struct{ pidfd, process int }

const maxHandles = 64

func isThreadOf(process, thread int) bool { return unix.Tgkill(process, thread, 0) == nil }

func openThread(thread int) (h handle, err error) {
	const pidfdThread = unix.O_EXCL
	if h.pidfd, err = unix.PidfdOpen(thread, pidfdThread); !errors.Is(err, unix.EINVAL) {
		return h, err
	}
	if h.process = thread; !isThreadOf(thread, thread) {
		_, rest, _ := bytes.Cut(readStart("/proc/"+strconv.Itoa(thread)+"/status"), []byte("\nTgid:\t"))
		number, _, _ := bytes.Cut(rest, []byte("\n"))
		h.process, _ = strconv.Atoi(string(number))
	}
	h.pidfd, err = unix.PidfdOpen(h.process, 0)
	return h, err
}

// copyDescriptor returns a descriptor for the file that a thread has open.
func (t threads) copyDescriptor(thread, number int) (int, error) {
	// The number may be another thread's by now. If so, its pidfd fails, or is of the wrong process.
	if h, known := t[thread]; known && (h.process == 0 || isThreadOf(h.process, thread)) {
		if fd, err := unix.PidfdGetfd(h.pidfd, number, 0); err == nil {
			return fd, nil
		}
	}
	for old, h := range t {
		if old == thread || len(t) >= maxHandles {
			wire.CloseAll(h.pidfd)
			delete(t, old)
		}
	}
	h, err := openThread(thread)
	if err != nil {
		return -1, err
	}
	t[thread] = h
	return unix.PidfdGetfd(h.pidfd, number, 0)
}

// socket is the broker's own descriptor for what a command takes to be a socket.
type socket struct{ fd int }

func (t threads) take(thread, number int) (socket, error) {
	fd, err := t.copyDescriptor(thread, number)
	return socket{fd}, err
}

// cookie is a number that no other socket ever has.
func (s socket) cookie() uint64 {
	cookie, _ := unix.GetsockoptUint64(s.fd, unix.SOL_SOCKET, unix.SO_COOKIE)
	return cookie
}

func (s socket) close() { wire.CloseAll(s.fd) }

// kind is SOCK_STREAM or another such, and zero for what is no socket.
func (s socket) kind() int {
	kind, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TYPE)
	return kind
}

func (s socket) isListening() bool {
	listening, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN)
	return listening == 1
}

func (s socket) name() address {
	var raw [maxAddress]byte
	size := uint32(len(raw))
	if _, _, errno := unix.RawSyscall(unix.SYS_GETSOCKNAME, uintptr(s.fd), uintptr(unsafe.Pointer(&raw)), uintptr(unsafe.Pointer(&size))); errno != 0 {
		return ""
	}
	return address(raw[:min(size, maxAddress)])
}

// readAddress copies the address that is a call's second and third arguments.
func readAddress(call *seccomp.Call) (address, error) {
	size := call.Int(2)
	if size < 0 || size > maxAddress {
		return "", unix.EINVAL
	}
	var raw [maxAddress]byte
	n, err := unix.ProcessVMReadv(int(call.Thread), []unix.Iovec{iovec(raw[:])}, []unix.RemoteIovec{{Base: uintptr(call.Args[1]), Len: size}}, 0)
	if err == nil && n < size {
		err = unix.EFAULT
	}
	return address(raw[:size]), err
}

func iovec(buffer []byte) unix.Iovec {
	v := unix.Iovec{Base: &buffer[0]}
	v.SetLen(len(buffer))
	return v
}

// openAs opens a path as the thread would find it, without reading it. A wrong
// guess is safe: what is judged is the file that was opened.
func openAs(thread int32, path string) (int, error) {
	own := "/proc/" + strconv.Itoa(int(thread))
	for _, alias := range [...]struct{ prefix, meaning string }{{"/proc/self/", "/"}, {"/proc/thread-self/", "/"}, {"/dev/fd/", "/fd/"}} {
		if rest, ok := strings.CutPrefix(path, alias.prefix); ok {
			path = own + alias.meaning + rest
		}
	}
	if !strings.HasPrefix(path, "/") {
		path = own + "/cwd/" + path
	}
	return unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
}
