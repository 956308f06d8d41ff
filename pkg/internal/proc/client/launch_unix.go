//go:build unix

package client

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"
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
	// Processors is how many Go starts with, or zero for two.
	Processors int
}

// Stand-ins in [Program.Files].
const (
	Null   = -1 - iota // /dev/null
	Log                // collects what it prints
	Socket             // its end of the wire
)

// Launch is a program that has been started but is not yet ready.
type Launch struct {
	// InitPID is for the launcher's caller to set, if the supervisor is its child.
	InitPID int

	conn   *wire.Conn
	pid    int
	log    int
	limits limits
	// unsent is why the program got no set-up, if it was there to take one.
	unsent error
	// adopted means that the supervisor outlives the launcher, as this process's child.
	adopted bool
	// The program has its end of the wire as descriptor wireSlot.
	wireSlot  int
	wireInode uint64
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
	attr := &syscall.ProcAttr{Dir: "/", Env: []string{"GOMAXPROCS=" + strconv.Itoa(cmp.Or(program.Processors, 2))}, Sys: &syscall.SysProcAttr{Setsid: !program.SharedGroup}}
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
	var far unix.Stat_t
	_ = unix.Fstat(socket, &far) // it is open
	return &Launch{conn: conn, pid: pid, log: log, wireSlot: slices.Index(program.Files, Socket), wireInode: far.Ino}, nil
}

// Handshake is SendSetup and then AwaitReady.
func (l *Launch) Handshake(setup *wire.Setup, fds ...int) (Supervisor, error) {
	l.SendSetup(setup, fds...)
	return l.AwaitReady()
}

// SendSetup has the supervisor set itself up, and does not wait.
func (l *Launch) SendSetup(setup *wire.Setup, fds ...int) {
	l.limits.describe(setup)
	if err := l.conn.Send(setup, fds...); err != nil {
		if l.conn.HangUp(); wire.NoRoom(err) { // if it has gone, AwaitReady says so
			l.unsent = err
		}
	}
}

// AwaitReady fails with a *policy.Error if the supervisor refused, and with an
// [*EarlyExit] if it never spoke.
func (l *Launch) AwaitReady() (Supervisor, error) {
	l.Await(l.conn.FD(), unix.POLLIN)
	reply, sockets, _ := l.conn.Receive()
	if _, ready := reply.(*wire.Ready); ready {
		return newConnection(l, sockets), nil
	}
	exit := l.Abandon()
	if failed, ok := reply.(*wire.Failed); ok {
		return nil, &failed.Err
	}
	if l.unsent != nil {
		return nil, policy.AsError(l.unsent)
	}
	return nil, exit
}

// Kill is only safe before the program has forked.
func (l *Launch) Kill() { _ = unix.Kill(l.pid, unix.SIGKILL) } // it may have ended by itself

// Abandon hangs up, waits for the program to end, and frees everything.
func (l *Launch) Abandon() *EarlyExit {
	l.conn.Close()
	exit := &EarlyExit{}
	if awaitChild(l.pid, &exit.Status); l.adopted {
		awaitChild(l.InitPID, &exit.Status)
	}
	l.limits.release()
	output := make([]byte, 2048)
	if n, err := unix.Pread(l.log, output, 0); err == nil {
		exit.Output = strings.TrimSpace(string(output[:n]))
	}
	wire.CloseAll(l.log)
	return exit
}

// awaitChild takes ECHILD for no fault: as a container's PID 1, Zuno reaps everything.
func awaitChild(pid int, status *syscall.WaitStatus) {
	for err := error(syscall.EINTR); errors.Is(err, syscall.EINTR); {
		_, err = syscall.Wait4(pid, status, 0, nil)
	}
}
