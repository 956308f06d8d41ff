package child

import (
	"errors"
	"runtime"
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
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// Go's signal handlers must not run in the child.
	var all, previous unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &previous); err != nil {
		return 0, err
	}
	l.errno = unix.EINTR // if the child is killed
	pid := clone(unix.CLONE_VM|flags, unsafe.Pointer(&l.stack[len(l.stack)-8]), l, runAndExit)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil) // it worked above
	if pid < 0 {
		return 0, syscall.Errno(-pid)
	}
	return pid, nil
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
