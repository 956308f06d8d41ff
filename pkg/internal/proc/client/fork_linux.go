package client

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/child"
	"zuno/pkg/internal/sys/sysmon"
)

// fork starts the program with the terminal's signals blocked, and with
// no parent-death signal. If bwrap dies just after it forks, its child waits for
// it for ever; left alone, the supervisor sees the socket close and exits.
func fork(program Program, attr *syscall.ProcAttr) (int, error) {
	if isOnlyCommand && child.Supported {
		return forkDirectly(program, attr)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var previous unix.Sigset_t
	blocked := signalSet(append(wire.RelayedSignals(), syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGALRM, syscall.SIGPIPE)...)
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, blocked, &previous); err != nil {
		return 0, err
	}
	pid, err := syscall.ForkExec(program.Path, program.Args, attr)
	return pid, errors.Join(err, unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil))
}

func signalSet(signals ...os.Signal) *unix.Sigset_t {
	set := new(unix.Sigset_t)
	for _, signal := range signals {
		set.Val[0] |= 1 << (signal.(syscall.Signal) - 1)
	}
	return set
}

// forkDirectly spares a command's start the thread that Go makes when another is first locked.
// It leaves the other signals blocked too: to unblock one safely, Go's handler must be removed first.
func forkDirectly(program Program, attr *syscall.ProcAttr) (int, error) {
	l, limit := new(child.List), CallersFileLimit()
	if sysmon.WasQuiet() { // this may be a thread that the monitor made, with its policy
		l.Add(child.Call{Number: unix.SYS_SCHED_SETSCHEDULER, Harmless: child.AnyError}, 0, unix.SCHED_NORMAL, l.Point(unsafe.Pointer(new(int32))))
	}
	if attr.Sys.Setsid {
		l.Add(child.Call{Number: unix.SYS_SETSID})
	}
	l.Add(child.Call{Number: unix.SYS_CHDIR}, l.Text(attr.Dir))
	files := make([]int, len(attr.Files))
	for i, fd := range attr.Files {
		files[i] = int(fd)
	}
	l.Inherit(files...)
	// Where this is refused, so was Go's raising of the limit.
	l.Add(child.Call{Number: unix.SYS_PRLIMIT64, Harmless: child.AnyError}, 0, unix.RLIMIT_NOFILE, l.Point(unsafe.Pointer(&limit)))
	// Under `ulimit -f 0` a program can log nothing, so only its death by this signal tells the cause.
	l.Add(child.Call{Number: unix.SYS_RT_SIGACTION}, uintptr(unix.SIGXFSZ), l.Point(unsafe.Pointer(new(wire.Action))), 0, 8)
	l.Add(child.Call{Number: unix.SYS_RT_SIGPROCMASK}, unix.SIG_UNBLOCK, l.Point(unsafe.Pointer(signalSet(unix.SIGXFSZ))), 0, 8)
	pid, err := l.Exec(program.Path, program.Args, attr.Env)
	sysmon.Quiet()
	time.AfterFunc(50*time.Millisecond, sysmon.RestoreAll) // a start takes less
	return pid, err
}

var callers struct {
	once      sync.Once
	fileLimit unix.Rlimit
}

// CallersFileLimit is the limit on open files that this program was started with. Go has raised
// it, and puts it back only for an exec. Go's own forks no longer do so after this, so a library must not ask.
func CallersFileLimit() unix.Rlimit {
	callers.once.Do(func() {
		var raised unix.Rlimit
		_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &raised) // only the exec can fail
		_ = syscall.Exec("", nil, nil)
		_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &callers.fileLimit)
		_ = unix.Setrlimit(unix.RLIMIT_NOFILE, &raised)
	})
	return callers.fileLimit
}

func namelessFile() (int, error) {
	fd, err := unix.MemfdCreate("log", unix.MFD_CLOEXEC)
	return fd, os.NewSyscallError("memfd_create", err)
}
