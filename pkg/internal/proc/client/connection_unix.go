//go:build unix

package client

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"syscall"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// connection is a [Supervisor] at the other end of a socket.
type connection struct {
	launch  *Launch
	sockets []int
	gone    chan struct{} // closed when the supervisor and its processes are

	mu     sync.Mutex
	lastID wire.ID
	// starts counts the commands sent, and idleAfter those after which no process was left.
	starts, idleAfter int
	waiting           map[wire.ID]chan wire.Message // nil once the supervisor has hung up
}

func newConnection(launch *Launch, sockets []int) *connection {
	c := &connection{launch: launch, sockets: sockets, gone: make(chan struct{}), waiting: map[wire.ID]chan wire.Message{}}
	go c.dispatch()
	return c
}

func (c *connection) Start(request *wire.Start, files []*os.File) (<-chan wire.Message, error) {
	events := make(chan wire.Message, 4)
	c.mu.Lock()
	alive := c.waiting != nil
	if alive {
		c.lastID++
		c.starts++
		request.ID = c.lastID
		c.waiting[request.ID] = events
	}
	c.mu.Unlock()
	err := os.ErrClosed
	if alive {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd())
		}
		if group := c.launch.limits.dir(); group != nil {
			request.InCgroup, fds = true, append(fds, int(group.Fd()))
		}
		err = c.launch.conn.Send(request, fds...)
		runtime.KeepAlive(files)
	}
	if err == nil {
		return events, nil
	}
	c.mu.Lock()
	delete(c.waiting, request.ID)
	c.starts--
	c.mu.Unlock()
	if errors.Is(err, syscall.E2BIG) {
		return nil, policy.Errorf(policy.InvalidCommand, "the arguments and environment are too long").Hint("pass long text in a file or on stdin")
	}
	if wire.NoRoom(err) {
		return nil, policy.AsError(err)
	}
	return nil, policy.Errorf(policy.HelperFailed, "the supervisor did not take the command, so nothing ran: %v", err).Hint("try again")
}

func (c *connection) Send(m wire.Message) { _ = c.launch.conn.Send(m) } // dispatch reports a dead supervisor

func (c *connection) Alive() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waiting != nil
}

func (c *connection) Busy() bool {
	select {
	case <-c.gone:
		return false
	default:
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.idleAfter != c.starts
}

func (c *connection) PID() int { return c.launch.InitPID }

func (c *connection) Gone() <-chan struct{} { return c.gone }

func (c *connection) Sockets() []int { return c.sockets }

func (c *connection) Close() {
	c.launch.conn.HangUp()
	<-c.gone
}

// dispatch hands each message to the command that it is about. When the supervisor
// hangs up, it fails the commands that are left.
func (c *connection) dispatch() {
	for {
		message, fds, err := c.launch.conn.Receive()
		if err != nil {
			break
		}
		wire.CloseAll(fds...)
		if _, ended := message.(*wire.Exited); ended {
			c.launch.adoptInit()
		}
		c.deliver(message)
		// Run the waiter on this thread now: waking another for it is slower.
		runtime.Gosched()
	}
	c.mu.Lock()
	orphaned := c.waiting
	c.waiting = nil
	c.mu.Unlock()
	exit := c.launch.Abandon()
	for id, events := range orphaned {
		events <- &wire.Failed{ID: id, Err: *policy.Errorf(policy.HelperFailed, "the supervisor failed after the command had started: %v", exit).
			Hint("the command may have done part of its work, and was not run again")}
	}
	close(c.gone)
}

func (c *connection) deliver(message wire.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var id wire.ID
	switch m := message.(type) {
	case *wire.Stopped:
		c.offer(m.ID, m)
		return
	case *wire.Refused:
		c.offer(m.ID, m)
		return
	case *wire.Idle:
		c.idleAfter = m.Starts
		return
	case *wire.Exited:
		id, m.Breaches = m.ID, c.launch.limits.warnings()
	case *wire.Failed:
		id = m.ID
	}
	if events := c.waiting[id]; events != nil {
		events <- message
		delete(c.waiting, id)
	}
}

// offer keeps room for a command's last message, so that delivery never blocks.
func (c *connection) offer(id wire.ID, message wire.Message) {
	if events := c.waiting[id]; len(events) < cap(events)-1 {
		events <- message
	}
}
