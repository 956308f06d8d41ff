package supervisor

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// A command on a terminal of its own cannot lead that terminal's session: the kernel
// would ignore Ctrl-Z for it, and hang up on its background processes when it ended.
// So this program is started again as the leader, and does what a login shell would.
//
// With no terminal, it only takes on the caller's scheduling and becomes the command. The
// supervisor cannot do that for the time of a fork, as it could never lower its niceness again.
const (
	leaderFlag = "--lead-session"
	noTerminal = -1
	// schedulingFormat is how the leader's arguments give a [wire.Scheduling].
	schedulingFormat = "%d %d %d %x"
)

// schedulingFor is nil if a command needs no other than the supervisor's.
func schedulingFor(m *wire.Start) *wire.Scheduling {
	if !m.Heritage.IsSet || m.Heritage.Scheduling == wire.OwnScheduling() {
		return nil
	}
	return &m.Heritage.Scheduling
}

// leaderPrefix keeps the command's variables, such as GODEBUG, from acting on the leader.
const leaderPrefix = "_"

// forkLeader gives the leader one more descriptor than the command: the terminal.
func forkLeader(m *wire.Start, attr *syscall.ProcAttr, terminal int) (pid int, err error) {
	const program = "/proc/self/exe"
	if unix.Access(program, unix.X_OK) != nil {
		_ = unix.Chmod(program, 0o500) // a command has changed the mode of this sandbox's copy; the exec reports any fault
	}
	slot, scheduling := noTerminal, ""
	if terminal != noTerminal {
		slot, attr.Files = len(attr.Files), append(attr.Files, uintptr(terminal))
		attr.Sys.Setctty, attr.Sys.Ctty = true, slot
	}
	if s := schedulingFor(m); s != nil {
		scheduling = fmt.Sprintf(schedulingFormat, s.Nice, s.Policy, s.IO, s.CPUs)
	}
	attr.Env = make([]string, len(m.Env))
	for i, entry := range m.Env {
		attr.Env[i] = leaderPrefix + entry
	}
	if pid, err = syscall.ForkExec(program, append([]string{"zuno-shell", leaderFlag, strconv.Itoa(slot), scheduling}, m.Args...), attr); err != nil {
		return 0, explain(m, "zuno-shell", err)
	}
	return pid, nil
}

// IsLeader reports whether args ask this program to lead a terminal's session.
func IsLeader(args []string) bool { return len(args) > 3 && args[0] == leaderFlag }

// Lead runs a command in front on this session's terminal. It passes signals on,
// stops when the command does, and returns its exit code.
func Lead(args []string) int {
	terminal, _ := strconv.Atoi(args[1]) // the fork fails if it is no terminal
	m := &wire.Start{Args: args[3:], Dir: "."}
	for _, entry := range os.Environ() {
		m.Env = append(m.Env, entry[len(leaderPrefix):])
	}
	var s wire.Scheduling
	if given, _ := fmt.Sscanf(args[2], schedulingFormat, &s.Nice, &s.Policy, &s.IO, &s.CPUs); given > 0 {
		runtime.LockOSThread()
		s.Apply()
	}
	if terminal == noTerminal {
		return notice.Fail(os.Stderr, execvp(m, func(program string, args []string) error { return syscall.Exec(program, args, m.Env) }))
	}
	unix.CloseOnExec(terminal)
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, slices.DeleteFunc(wire.RelayedSignals(), signal.Ignored)...) // the command inherits the rest
	pid, err := forkExec(m, &syscall.ProcAttr{Env: m.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Foreground: true, Ctty: terminal}})
	signal.Notify(signals, wire.RelayedSignals()...)
	// A leader's exit hangs up on the group that is in front.
	signal.Ignore(syscall.SIGTTOU)
	defer func() { _ = unix.IoctlSetPointerInt(terminal, unix.TIOCSPGRP, unix.Getpgrp()) }() // the terminal may have gone
	if err != nil {
		return notice.Fail(os.Stderr, err)
	}
	for fd := range terminal {
		if fd < 2 || (fd > 2 && wire.IsInherited(fd)) {
			wire.CloseAll(fd) // so that a pipeline sees it when the command closes its own
		}
	}
	go func() {
		for caught := range signals {
			target := pid
			if caught == syscall.SIGCONT {
				target = -pid
			}
			_ = unix.Kill(target, caught.(syscall.Signal)) // it may just have exited
		}
	}()
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return notice.Fail(os.Stderr, err)
		case status.Stopped():
			_ = unix.Kill(os.Getpid(), unix.SIGSTOP) // cannot fail
		case status.Signaled():
			return policy.ExitSignal + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
