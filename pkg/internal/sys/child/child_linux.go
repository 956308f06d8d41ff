package child

import (
	"errors"
	"math"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Call is one prepared system call.
type Call struct {
	Number uintptr
	Args   [5]uintptr
	// Results has a bit for each argument that is the index of an earlier call, and
	// stands for its result.
	Results uint8
	// Harmless is an error to go on after, or AnyError.
	Harmless syscall.Errno
	// Passing is an error after which the call is tried again, for up to a second.
	Passing syscall.Errno
	// About says what the call is about, for an error.
	About string

	result uintptr
}

// The bits of [Call.Results].
const (
	First = 1 << iota
	Second
	Third
)

// AnyError makes every error of a call harmless.
const AnyError = ^syscall.Errno(0)

// List is the calls of one child, which stops at the first that fails.
type List struct {
	Calls []Call
	// referenced is the memory that the calls point to.
	referenced []unsafe.Pointer

	// mask is where the caller's signal mask waits.
	mask uint64

	// The child writes these.
	done  int
	errno syscall.Errno
	stack [256]uintptr
}

// Point returns an argument for memory that l then keeps alive.
func (l *List) Point(to unsafe.Pointer) uintptr {
	l.referenced = append(l.referenced, to)
	return uintptr(to)
}

// Text returns an argument for a C string.
func (l *List) Text(text string) uintptr {
	return l.Point(unsafe.Pointer(unsafe.StringData(text + "\x00")))
}

// Texts returns an argument for a list of C strings, as execve takes them.
func (l *List) Texts(texts ...string) uintptr {
	list := make([]uintptr, len(texts)+1)
	for i, text := range texts {
		list[i] = l.Text(text)
	}
	return l.Point(unsafe.Pointer(&list[0]))
}

// Add appends a call, and returns its index.
func (l *List) Add(call Call, args ...uintptr) uintptr {
	copy(call.Args[:], args)
	l.Calls = append(l.Calls, call)
	return uintptr(len(l.Calls) - 1)
}

// Inherit adds the calls that make files the child's first descriptors, in order.
func (l *List) Inherit(files ...int) {
	copies := make([]uintptr, len(files))
	for i, fd := range files {
		if fd < i { // another takes its number before its turn
			copies[i] = l.Add(Call{Number: unix.SYS_FCNTL}, uintptr(fd), unix.F_DUPFD_CLOEXEC, uintptr(len(files)))
		}
	}
	for i, fd := range files {
		switch {
		case fd < i:
			l.Add(Call{Number: unix.SYS_DUP3, Results: First}, copies[i], uintptr(i))
		case fd > i:
			l.Add(Call{Number: unix.SYS_DUP3}, uintptr(fd), uintptr(i))
		default:
			l.Add(Call{Number: unix.SYS_FCNTL}, uintptr(fd), unix.F_SETFD, 0)
		}
	}
}

// Exec ends the list with a program, and returns once the child has become that.
// The program has every signal blocked that no call has unblocked.
func (l *List) Exec(path string, args, env []string) (pid int, err error) {
	if slices.ContainsFunc(slices.Concat([]string{path}, args, env), func(text string) bool { return strings.Contains(text, "\x00") }) {
		return 0, unix.EINVAL
	}
	l.Add(Call{Number: unix.SYS_EXECVE}, l.Text(path), l.Texts(args...), l.Texts(env...))
	if pid, err = l.start(unix.CLONE_VFORK | uintptr(unix.SIGCHLD)); err == nil && (l.done < len(l.Calls)-1 || l.errno != unix.EINTR) {
		Wait(pid)
		return 0, l.errno
	}
	return pid, err
}

// Run returns once the child has ended, with how many calls succeeded, and if not all, why.
func (l *List) Run() (done int, err error) {
	pid, err := l.start(unix.CLONE_VFORK)
	if err != nil {
		return 0, err
	}
	if Wait(pid); l.done < len(l.Calls) {
		return l.done, l.errno
	}
	return l.done, nil
}

// Start does not wait. The caller must keep l until [Wait] has returned. The child has
// every signal blocked, and so has a program that it runs.
func (l *List) Start() (pid int, err error) { return l.start(0) }

// Wait returns once a child has ended.
func Wait(pid int) {
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, nil, unix.WALL, nil)
	}
}

func (l *List) start(flags uintptr) (int, error) {
	l.errno = unix.EINTR // if the child is killed
	pid := l.cloneMasked(unix.CLONE_VM | flags)
	if pid < 0 {
		return 0, syscall.Errno(-pid)
	}
	return pid, nil
}

// cloneMasked blocks every signal, since Go's handlers must not run in the child. A chain of
// nosplit functions cannot move to another thread meanwhile, and locking this one would start another.
//
//go:nosplit
//go:norace
func (l *List) cloneMasked(flags uintptr) (pid int) {
	const size = unsafe.Sizeof(l.mask)
	l.mask = math.MaxUint64
	mask := uintptr(unsafe.Pointer(&l.mask))
	if _, _, errno := syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, mask, mask, size, 0, 0); errno != 0 {
		return -int(errno)
	}
	pid = clone(flags, unsafe.Pointer(&l.stack[len(l.stack)-8]), l, runAndExit)
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, mask, 0, size, 0, 0) // it worked above
	return pid
}

var pause = unix.Timespec{Nsec: 1e6}

// runAndExit is all that the child does. The linker sees to it that a chain of
// nosplit functions needs less stack than [List] has.
//
//go:nosplit
//go:norace
//go:nocheckptr
func runAndExit(l *List) {
	for ; l.done < len(l.Calls); l.done++ {
		c := &l.Calls[l.done]
		for i := range c.Args {
			if c.Results&(1<<i) != 0 {
				c.Args[i] = l.Calls[c.Args[i]].result
			}
		}
		var errno syscall.Errno
		for range 1000 {
			if c.result, _, errno = syscall.RawSyscall6(c.Number, c.Args[0], c.Args[1], c.Args[2], c.Args[3], c.Args[4], 0); errno == 0 || errno != c.Passing {
				break
			}
			_, _, _ = syscall.RawSyscall6(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&pause)), 0, 0, 0, 0, 0)
		}
		if errno != 0 && errno != c.Harmless && c.Harmless != AnyError {
			l.errno = errno
			break
		}
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT, 0, 0, 0, 0, 0, 0)
	}
}
