package pid1

import (
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/broker"
	"zuno/pkg/internal/proc/supervisor"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/sysmon"
	"zuno/pkg/policy"
)

func serve(socket int) error {
	if os.Getpid() != 1 {
		return policy.Errorf(policy.UsageError, "--supervise is only for Zuno's own use").Hint("see zuno-shell --help")
	}
	sysmon.Quiet()
	// Landlock and seccomp bind one thread: the one that will fork.
	runtime.LockOSThread()
	conn := wire.Inherit(socket)
	setup, fds, err := conn.ReceiveSetup()
	if err != nil {
		return err
	}
	if setup.Draft && len(fds) > 0 {
		fds = fds[:len(fds)-1] // the lock stays open for as long as this process lives
	}
	var tagKey uintptr
	if setup.Warm {
		tagKey = uintptr(rand.Uint64() | 1) // seeded by the kernel
	}
	var calls *broker.Broker
	sockets, err := openNetwork(setup)
	if err == nil {
		err = confine(setup, fds)
	}
	if err == nil {
		calls, err = filter(setup, tagKey)
	}
	if err != nil {
		return conn.Send(&wire.Failed{Err: *policy.AsError(err)})
	}
	// The terminal was only here to be mounted, and the ruleset is in force.
	wire.CloseAll(fds...)
	if err := unix.Dup3(0, 1, 0); err != nil {
		return err
	}
	dropSignalHandlers(setup.SharedGroup)
	s := supervisor.New(conn, setup, tagKey)
	if calls != nil {
		s.Callers = []int{calls.FD()}
	}
	s.Attend = func() {
		// Go starts sooner with one processor, but calls and messages would now wait for each other.
		sysmon.RestoreAll()
		if runtime.GOMAXPROCS(2); calls != nil {
			go calls.Serve(s.Refused)
		}
	}
	s.Serve(sockets...)
	return nil
}

func confine(setup *wire.Setup, fds []int) error {
	if err := shield(); err != nil {
		return policy.Errorf(policy.HelperFailed, "the sandbox's first process cannot protect itself: %v", err).
			Hint("run `zuno debug sandbox` for a report on this host")
	}
	var rules *landlock.Ruleset
	abi := landlock.ABI(setup.LandlockABI)
	if abi > 0 {
		if len(fds) == 0 {
			return unix.EMFILE
		}
		rules = &landlock.Ruleset{FD: fds[0], ABI: abi}
	}
	if err := confirmView(setup, rules); err != nil {
		return err
	}
	if err := limitProcesses(setup); err != nil {
		return err
	}
	if rules != nil {
		if err := rules.Enforce(); err != nil {
			return policy.Errorf(policy.HelperFailed, "cannot apply Landlock: %v", err).
				Hint("check that no outer sandbox or container filters the Landlock calls")
		}
	}
	return nil
}

// shield keeps commands out of this process's memory and descriptors.
func shield() error {
	name := []byte(wire.InitName + "\x00")
	if _, _, errno := unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0); errno != 0 {
		return errno
	}
	if err := closeOnExec(); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}

// closeOnExec covers whatever Zuno's own caller left open.
func closeOnExec() error {
	if unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC) == nil {
		return nil
	}
	open, err := os.ReadDir("/proc/self/fd") // before Linux 5.11
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// dropSignalHandlers undoes the Go runtime's handlers, several of which exit.
// The kernel discards a signal for which PID 1 has none, so no command can end
// it. The supervisor catches the relayed ones where it must witness them.
func dropSignalHandlers(witnessing bool) {
	var keep [65]bool
	keep[syscall.SIGURG] = true // the runtime preempts with it
	// The runtime leaves these as the caller set them, and so do we.
	keep[syscall.SIGTSTP], keep[syscall.SIGTTIN], keep[syscall.SIGTTOU] = true, true, true
	for _, relayed := range wire.RelayedSignals() {
		keep[relayed.(syscall.Signal)] = witnessing || signal.Ignored(relayed)
	}
	for number := 1; number < len(keep); number++ {
		if !keep[number] {
			wire.SetAction(syscall.Signal(number), wire.Action{})
		}
	}
}
