//go:build unix

package client

import (
	"errors"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// Program is a supervisor, or the launcher that will become one.
type Program struct {
	Path string
	Args []string
	// Files are its descriptors. Null, Log and Socket stand for ones made here.
	Files       []int
	SharedGroup bool
}

// Stand-ins in [Program.Files].
const (
	Null   = -1 - iota // /dev/null
	Log                // collects what it prints
	Socket             // its end of the wire
)

// Launch is a program that has been started but is not yet ready.
type Launch struct {
	conn   *wire.Conn
	pid    int
	log    int
	limits limits
}

// EarlyExit is a program's end before it was ready.
type EarlyExit struct {
	Output string
	Status syscall.WaitStatus
}

func (e *EarlyExit) Error() string {
	switch {
	case e.Output != "":
		return e.Output
	case e.Status.Signaled():
		return "it was ended by a signal: " + e.Status.Signal().String()
	}
	return "it ended without a word"
}

// Start starts the program, with none of this process's environment.
func Start(program Program) (*Launch, error) {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: os.DevNull, Err: err}
	}
	defer wire.CloseAll(null)
	log, err := namelessFile()
	if err != nil {
		return nil, err
	}
	conn, socket, err := wire.Pair()
	if err != nil {
		wire.CloseAll(log)
		return nil, err
	}
	defer wire.CloseAll(socket)
	attr := &syscall.ProcAttr{Dir: "/", Env: []string{"GOMAXPROCS=2"}, Sys: &syscall.SysProcAttr{Setsid: !program.SharedGroup}}
	for _, fd := range program.Files {
		if fd < 0 {
			fd = [...]int{null, log, socket}[-1-fd]
		}
		attr.Files = append(attr.Files, uintptr(fd))
	}
	pid, err := fork(program, attr)
	if err != nil {
		conn.Close()
		wire.CloseAll(log)
		return nil, &os.PathError{Op: "start", Path: program.Path, Err: err}
	}
	return &Launch{conn: conn, pid: pid, log: log}, nil
}

// Handshake sets the supervisor up. It fails with a *policy.Error if the
// supervisor refused, and with an [*EarlyExit] if it never spoke.
func (l *Launch) Handshake(setup *wire.Setup, fds ...int) (Supervisor, error) {
	l.limits.describe(setup)
	_ = l.conn.Send(setup, fds...) // if it has gone, Receive says so
	reply, sockets, _ := l.conn.Receive()
	if _, ready := reply.(*wire.Ready); ready {
		return newConnection(l, sockets), nil
	}
	exit := l.Abandon()
	if failed, ok := reply.(*wire.Failed); ok {
		return nil, &failed.Err
	}
	return nil, exit
}

// Kill is only safe before the program has forked.
func (l *Launch) Kill() { _ = unix.Kill(l.pid, unix.SIGKILL) } // it may have ended by itself

// Abandon hangs up, waits for the program to end, and frees everything.
func (l *Launch) Abandon() *EarlyExit {
	l.conn.Close()
	exit := &EarlyExit{}
	for {
		// ECHILD is no fault: as a container's PID 1, Zuno reaps everything.
		if _, err := syscall.Wait4(l.pid, &exit.Status, 0, nil); !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	l.limits.release()
	output := make([]byte, 2048)
	if n, err := unix.Pread(l.log, output, 0); err == nil {
		exit.Output = strings.TrimSpace(string(output[:n]))
	}
	wire.CloseAll(l.log)
	return exit
}

// HelperError explains why the helper program at path did not serve.
func HelperError(path string, cause error) error {
	if typed, ok := errors.AsType[*policy.Error](cause); ok {
		return typed
	}
	if exit, ok := errors.AsType[*EarlyExit](cause); ok {
		first, _, _ := strings.Cut(strings.TrimPrefix(exit.Error(), "zuno: helper_failed: "), "\n")
		if cause = errors.New(first); strings.HasPrefix(first, "runtime: ") { // Go ran out of threads, memory or descriptors
			return policy.Errorf(policy.IOError, "%s could not start: %s", path, strings.TrimPrefix(first, "runtime: ")).
				Hint("check free memory, and the limits that `ulimit -u` and `ulimit -n` show")
		}
	} else if pathError, ok := errors.AsType[*os.PathError](cause); ok && pathError.Path == path && !Exhausted(cause) {
		cause = pathError.Err
	} else {
		return policy.AsError(cause)
	}
	return policy.Errorf(policy.HelperFailed, "cannot use %s: %v", path, cause).
		Hint("install all four programs from one build, in one directory")
}

// Exhausted reports whether err comes of running out of a resource.
func Exhausted(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EAGAIN)
}
