package broker

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/seccomp"
)

// retryPause is how often a full Unix listener is tried again, since nothing
// tells when it has room, and how soon an interrupted caller's socket is let go.
const retryPause = 5 * time.Millisecond

// maxRemembered bounds the threads whose last connect is known.
const maxRemembered = 1024

// attempt is a thread's descriptor, and where it was to be connected.
type attempt struct {
	fd int
	to address
}

// connection is a connect that the broker is making.
type connection struct {
	call   seccomp.Call
	socket socket
	to     address
	blocks bool
	// repeated means that the thread's last connect was the same. A signal
	// restarts a call even after the broker has made it.
	repeated bool
	deadline time.Time // from SO_SNDTIMEO, or zero
}

func (b *Broker) connect(call *seccomp.Call) {
	s, err := b.threads.take(int(call.Thread), call.Int(0))
	if (errors.Is(err, unix.EPERM) || errors.Is(err, unix.ESRCH)) && b.listener.Waits(call) {
		b.refuse(call, unix.EPERM, wire.Refusal{Kind: wire.RefusedUnreadable})
		return
	}
	if err != nil {
		b.listener.Answer(call, errnoOf(err))
		return
	}
	c := &connection{call: *call, socket: s}
	if c.to, err = readAddress(call); err != nil || !b.listener.Waits(call) {
		b.finish(c, err)
		return
	}
	flags, _ := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	this := attempt{call.Int(0), c.to}
	c.repeated = b.latest[call.Thread] == this
	// A datagram socket never waits, and another thread may be reading it.
	if flags&unix.O_NONBLOCK == 0 {
		kind := s.kind()
		c.blocks = kind == unix.SOCK_STREAM || kind == unix.SOCK_SEQPACKET
	}
	if len(b.latest) >= maxRemembered {
		clear(b.latest)
	}
	b.latest[call.Thread] = this
	if b.advance(c) {
		return
	}
	if limit, err := unix.GetsockoptTimeval(s.fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO); err == nil && limit.Nano() > 0 {
		c.deadline = time.Now().Add(time.Duration(limit.Nano()))
	}
	b.waiting = append(b.waiting, c)
}

// advance tries to connect, and reports whether the call has been answered.
func (b *Broker) advance(c *connection) bool {
	var err error
	if c.to.isUnix() {
		err = b.connectUnix(c)
	} else {
		err = c.try(c.to)
	}
	switch {
	case errors.Is(err, unix.EISCONN) && c.repeated:
		err = nil
	case errors.Is(err, unix.EALREADY) && (c.repeated || c.blocks):
		err = unix.EINPROGRESS
	}
	unfinished := errors.Is(err, unix.EINPROGRESS) || (errors.Is(err, unix.EAGAIN) && c.to.isUnix())
	if c.blocks && unfinished && (c.deadline.IsZero() || time.Now().Before(c.deadline)) {
		return false
	}
	b.finish(c, err)
	return true
}

// finish lets go of the socket first, so that the caller's close is the last.
func (b *Broker) finish(c *connection, err error) {
	c.socket.close()
	b.listener.Answer(&c.call, errnoOf(err))
}

// try connects without waiting.
func (c *connection) try(to address) error {
	if !c.blocks {
		return connectTo(c.socket.fd, to)
	}
	if err := unix.IoctlSetPointerInt(c.socket.fd, setNonblocking, 1); err != nil {
		return err
	}
	err := connectTo(c.socket.fd, to)
	if errors.Is(err, unix.EINPROGRESS) {
		err = connectTo(c.socket.fd, to) // on loopback it is done by now
	}
	_ = unix.IoctlSetPointerInt(c.socket.fd, setNonblocking, 0) // it has just worked
	return err
}

const setNonblocking = 0x5421 // FIONBIO

func (b *Broker) connectUnix(c *connection) error {
	name := c.to.unixName()
	switch family, err := unix.GetsockoptInt(c.socket.fd, unix.SOL_SOCKET, unix.SO_DOMAIN); {
	case err != nil:
		return err
	case family != unix.AF_UNIX:
		return unix.EAFNOSUPPORT
	case name == "":
		return unix.EINVAL
	case isAbstract(name) && !b.sharesNetwork():
		return c.try(c.to)
	case isAbstract(name):
		// While the broker holds the listener, its name cannot pass to the host.
		listener, found := b.findListener(c.to, c.socket.kind())
		if !found {
			return b.keepOut(c, c.to, "@"+name[1:], unix.EPERM)
		}
		defer listener.close()
		return c.try(c.to)
	}
	file, err := openAs(c.call.Thread, name)
	if err != nil {
		return err
	}
	defer wire.CloseAll(file)
	if !b.files.allows(file) {
		path, _ := os.Readlink(paths.OfDescriptor(file))
		return b.keepOut(c, addressOf(file), path, unix.EACCES)
	}
	return c.try(addressOf(file))
}

// keepOut refuses a socket of the host's with the error that Landlock gives. One
// that nothing listens on must look dead, since servers remove such a file.
func (b *Broker) keepOut(c *connection, at address, name string, errno unix.Errno) error {
	// Only a command that inherited a datagram socket has one, and a knock would connect it.
	if kind := c.socket.kind(); kind != unix.SOCK_DGRAM {
		if err := knock(kind, at); err != nil {
			return err
		}
	}
	b.refused(int(c.call.Thread), wire.Refusal{Kind: wire.RefusedHostSocket, Target: name})
	return errno
}

// tendWaiting advances the waiting connections until none is left, or a call comes.
func (b *Broker) tendWaiting() {
	for len(b.waiting) > 0 {
		watched := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
		for _, c := range b.waiting {
			fd := int32(c.socket.fd)
			if c.to.isUnix() {
				fd = -1 // it would always seem ready
			}
			watched = append(watched, unix.PollFd{Fd: fd, Events: unix.POLLOUT})
		}
		_, _ = unix.Poll(watched, max(0, int(time.Until(b.nextRetry).Milliseconds()))+1) // a signal only makes it early
		start := time.Now()
		due := start.After(b.nextRetry)
		for i, c := range b.waiting {
			switch {
			case !due && watched[i+1].Revents == 0:
			case !b.listener.Waits(&c.call):
				c.socket.close()
				b.waiting[i] = nil
			case b.advance(c):
				b.waiting[i] = nil
			}
		}
		b.waiting = slices.DeleteFunc(b.waiting, func(c *connection) bool { return c == nil })
		if due {
			// However many wait, they get a fifth of the broker's time at most.
			b.nextRetry = time.Now().Add(max(retryPause, 4*time.Since(start)))
		}
		if watched[0].Revents != 0 {
			return
		}
	}
}
