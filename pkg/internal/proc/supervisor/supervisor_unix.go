//go:build unix

package supervisor

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// Supervisor serves one connection. On Linux every orphan must come to its
// process: it is PID 1 or a subreaper.
type Supervisor struct {
	// Attend, if set, starts the caller's own goroutines. It is called with the reaper's start,
	// which a descriptor in Callers brings forward by becoming readable.
	Attend  func()
	Callers []int

	conn         *wire.Conn
	setup        *wire.Setup
	warm         bool
	loopbackOnly bool // the network is a private loopback
	tagKey       uintptr
	group        *groupSignals // nil if no signal can reach this process
	grace        atomic.Int64  // of the latest command
	exiting      atomic.Bool   // it is killing what is left, and reports none of that

	mu      sync.Mutex
	running map[int]*command // by process ID
	starts  int              // that have been carried out or have failed
	forked  chan struct{}    // wakes the reaper once it has a child again
}

// stopLag delays the news that a command has stopped.
const stopLag = 100 * time.Millisecond

type command struct {
	*wire.Start
	pid      int
	timer    *time.Timer
	stopNews *time.Timer
	timedOut bool
	refusals []wire.Refusal
	before   networkFailures // as they stood when it started
	ended    chan struct{}   // once the tree is being ended; closed when it is gone
}

// New returns a supervisor for the given set-up. tagKey is what the seccomp
// filter, if there is one, demands of a call that sets a tree's tag.
func New(conn *wire.Conn, setup *wire.Setup, tagKey uintptr) *Supervisor {
	s := &Supervisor{conn: conn, setup: setup, warm: setup.Warm, tagKey: tagKey, running: map[int]*command{}, forked: make(chan struct{}, 1)}
	s.loopbackOnly = setup.Network == policy.NetworkLoopback
	// Unlike PID 1, a guard would die of a signal that it did not catch.
	if setup.SharedGroup || os.Getpid() != 1 {
		s.group = watchGroupSignals()
	}
	return s
}

// Serve says Ready and takes requests until the connection closes; then it ends
// every process and exits. Commands are forked from the calling thread, which
// must be locked, and inherit its restrictions.
func (s *Supervisor) Serve(readyFiles ...int) {
	if err := s.conn.Send(&wire.Ready{}, readyFiles...); wire.NoRoom(err) {
		s.send(&wire.Failed{Err: *policy.AsError(err)})
	}
	wire.CloseAll(readyFiles...)
	unblockSignals()
	// PID 1 puts this off until its only command has started. The goroutines would keep its
	// one processor from that message, and a command that ends at once needs none of them.
	attend := sync.OnceFunc(func() {
		s.reapIfQuick()
		go s.reap()
		if s.Attend != nil {
			s.Attend()
		}
	})
	if s.warm || os.Getpid() != 1 {
		attend()
	}
	for {
		message, fds, err := s.conn.Receive()
		if err != nil {
			break
		}
		switch m := message.(type) {
		case *wire.Start:
			if m.OwnTerminal { // the start waits for a program, which may need attention
				attend()
			}
			if err := s.start(m, fds); err != nil {
				s.countFailedStart()
				s.send(&wire.Failed{ID: m.ID, Err: *policy.AsError(err)})
			}
		case *wire.Signal:
			go s.relay(m)
		case *wire.Cancel:
			if s.withCommand(m.ID, s.end); m.ID == wire.Everything {
				go endTree(everyProcess, time.Duration(s.grace.Load()))
			}
		case *wire.Stopped:
			s.withCommand(m.ID, func(c *command) {
				// Ask the kernel: the reaper may not yet have heard of a SIGCONT.
				if isStopped(c.pid) {
					s.send(m)
				}
			})
		}
		wire.CloseAll(fds...)
		attend()
	}
	s.exit()
}

func (s *Supervisor) exit() {
	// PID 1 need only exit: the kernel kills the rest at once.
	if os.Getpid() != 1 {
		endTree(everyProcess, time.Duration(s.grace.Load()))
	}
	// The kernel would free a draft's lock before it had killed those who can write there.
	if s.setup.Draft && os.Getpid() == 1 {
		s.exiting.Store(true)
		_ = syscall.Kill(-1, syscall.SIGKILL) // there may be none
		for err := error(nil); !errors.Is(err, syscall.ECHILD); {
			_, err = syscall.Wait4(-1, nil, 0, nil)
		}
	}
	s.cleanUp()
	os.Exit(0)
}

// send ignores failure: the closed connection also ends Serve.
func (s *Supervisor) send(m wire.Message) {
	if !s.exiting.Load() {
		_ = s.conn.Send(m)
	}
}

// withCommand calls act, under the lock, if the command is still running.
func (s *Supervisor) withCommand(id wire.ID, act func(*command)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.running {
		if c.ID == id {
			act(c)
		}
	}
}

func (s *Supervisor) start(m *wire.Start, stdio []int) error {
	if len(stdio) < 3+len(m.Pipes) {
		return syscall.EMFILE
	}
	if s.warm {
		if err := tagChildren(m.ID, s.tagKey); err != nil {
			return err
		}
	}
	var before networkFailures
	if s.warm && s.loopbackOnly {
		before = readNetworkFailures()
	}
	// The lock keeps the reaper from meeting a child that is not yet listed.
	s.mu.Lock()
	defer s.mu.Unlock()
	pid, err := s.spawn(m, stdio)
	if err != nil {
		return err
	}
	c := &command{Start: m, pid: pid, before: before}
	s.running[pid] = c
	s.starts++
	s.grace.Store(int64(m.Grace))
	if m.Watched && s.loopbackOnly {
		s.watchRoutes(m.ID)
	}
	if m.Timeout > 0 {
		c.timer = time.AfterFunc(m.Timeout, func() {
			s.withCommand(m.ID, func(c *command) {
				c.timedOut = c.ended == nil
				s.end(c)
			})
		})
	}
	select {
	case s.forked <- struct{}{}:
	default:
	}
	return nil
}

// end starts to end c's tree. The caller holds the lock.
func (s *Supervisor) end(c *command) {
	if c.ended != nil {
		return
	}
	tree := everyProcess
	if s.warm {
		tree = taggedWith(c.ID)
	}
	c.ended = make(chan struct{})
	go func() {
		endTree(tree, c.Grace)
		close(c.ended)
	}()
}

// relay passes a signal on, unless the command got it as a member of this group.
func (s *Supervisor) relay(m *wire.Signal) {
	inOurGroup := false
	s.withCommand(m.ID, func(c *command) {
		group, err := unix.Getpgid(c.pid)
		inOurGroup = s.group != nil && err == nil && group == unix.Getpgrp()
	})
	if inOurGroup && s.group.justSent(m.Signal) {
		return
	}
	s.withCommand(m.ID, func(c *command) { _ = unix.Kill(c.pid, m.Signal) }) // it may just have exited
}

func (s *Supervisor) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, waitOptions, nil)
		if errors.Is(err, syscall.ECHILD) {
			<-s.forked
		} else if err == nil {
			s.changed(pid, status)
		}
	}
}

func (s *Supervisor) countFailedStart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.starts++
	s.sendIfIdle()
}

// sendIfIdle needs the lock, which keeps a command from starting.
func (s *Supervisor) sendIfIdle() {
	if (s.warm || os.Getpid() == 1) && !everyProcess(0) {
		s.send(&wire.Idle{Starts: s.starts})
	}
}

// changed reports that a child has stopped or ended, if it is a command.
func (s *Supervisor) changed(pid int, status syscall.WaitStatus) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sendIfIdle() // before the command's end, so that Zuno knows by then
	c := s.running[pid]
	if c == nil {
		return
	}
	// On macOS, Go takes a stop by SIGSTOP for a continuation. Neither system is asked for those.
	if status.Stopped() || status.Continued() {
		if c.OwnTerminal {
			s.send(&wire.Stopped{ID: c.ID})
		}
		// The kernel sends TTIN and TTOU to the whole group by itself.
		if c.Foreground && status.StopSignal() != syscall.SIGTTIN && status.StopSignal() != syscall.SIGTTOU {
			// After Ctrl-Z, Zuno is about to stop by itself. If it heard this
			// first, it would act on it only once it had been continued.
			if c.stopNews == nil {
				c.stopNews = time.AfterFunc(stopLag, func() { s.send(&wire.Stopped{ID: c.ID}) })
			}
			c.stopNews.Reset(stopLag) // nor must it hear of an earlier stop now
		}
		return
	}
	delete(s.running, pid)
	if c.timer != nil {
		c.timer.Stop()
	}
	exit := &wire.Exited{ID: c.ID, Code: status.ExitStatus(), TimedOut: c.timedOut}
	if status.Signaled() {
		exit.Code, exit.Signal = policy.ExitSignal+int(status.Signal()), status.Signal()
	}
	if exit.Refusals = c.refusals; s.loopbackOnly {
		exit.Refusals = append(exit.Refusals, c.before.refusalsSince()...)
	}
	switch {
	case c.ended != nil:
		go func() {
			<-c.ended
			s.send(exit)
		}()
	case !s.warm && os.Getpid() == 1:
		s.send(exit)
		s.exit() // without waiting to be told: tearing down is the slow part
	default:
		s.send(exit)
	}
}
