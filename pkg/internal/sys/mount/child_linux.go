package mount

import (
	"errors"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Joining a user namespace takes a process with one thread, which no Go program
// is. So a child does it. The child cannot use Go's runtime, and only makes
// system calls that were prepared for it.

// call is one prepared system call.
type call struct {
	number uintptr
	args   [5]uintptr
	// handles has a bit for each argument that is the index of an earlier call, and
	// stands for its result.
	handles uint8
	// harmless is an error to go on after.
	harmless syscall.Errno
	result   uintptr
	// path is what the call is about, for an error.
	path string
}

// progress is how the child reports: it shares this process's memory.
type progress struct {
	calls []call
	done  int
	errno syscall.Errno
}

// runInChild returns how many calls succeeded, and if not all, why.
func runInChild(calls []call) (done int, err error) {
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
	p := &progress{calls: calls, errno: unix.EINTR} // if the child is killed
	pid := forkAndRun(p)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil) // it worked above
	if pid < 0 {
		return 0, syscall.Errno(-pid)
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, nil, unix.WALL, nil)
	}
	if p.done < len(calls) {
		return p.done, p.errno
	}
	return p.done, nil
}

// forkAndRun must keep nothing in its frame that the parent needs afterwards.
//
//go:noinline
//go:nosplit
//go:norace
func forkAndRun(p *progress) int {
	pid := vfork()
	if pid == 0 {
		runAndExit(p)
	}
	return pid
}

//go:noinline
//go:nosplit
//go:norace
func runAndExit(p *progress) {
	for ; p.done < len(p.calls); p.done++ {
		c := &p.calls[p.done]
		for i := range c.args {
			if c.handles&(1<<i) != 0 {
				c.args[i] = p.calls[c.args[i]].result
			}
		}
		result, _, errno := syscall.RawSyscall6(c.number, c.args[0], c.args[1], c.args[2], c.args[3], c.args[4], 0)
		if c.result = result; errno != 0 && errno != c.harmless {
			p.errno = errno
			break
		}
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT, 0, 0, 0, 0, 0, 0)
	}
}
