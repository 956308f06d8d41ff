//go:build unix

package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxFiles = 64
	// roomWait is how long a sender waits for room to pass descriptors in.
	roomWait = 5 * time.Second
)

// Conn is one end of the socket pair. Any goroutine may send; one receives.
//
// It blocks in the kernel instead of in Go's poller, which saves a thread
// wake-up for each message.
type Conn struct {
	fd      int
	sending sync.Mutex
	closed  bool
}

// Pair returns Zuno's end, and the descriptor to hand to the supervisor.
func Pair() (*Conn, int, error) {
	fds, err := socketPair()
	if err != nil {
		return nil, -1, os.NewSyscallError("socketpair", err)
	}
	return &Conn{fd: fds[0]}, fds[1], nil
}

// Inherit takes over a connected socket, such as the supervisor's end.
func Inherit(fd int) *Conn {
	unix.CloseOnExec(fd)
	return &Conn{fd: fd}
}

// FD is the socket, to wait on.
func (c *Conn) FD() int { return c.fd }

// Send writes m, with copies of the given descriptors.
func (c *Conn) Send(m Message, fds ...int) error {
	frame := encode(m)
	if len(frame) > maxFrame {
		return unix.E2BIG
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.closed {
		return os.ErrClosed
	}
	return SendAll(c.fd, frame, rights)
}

// NoRoom reports whether a send failed for its descriptors alone, so that the other end still waits.
// Linux passes none while all of a user's processes have more unread than the sender may open.
// macOS does not wait for a full socket.
func NoRoom(err error) bool {
	return errors.Is(err, unix.ETOOMANYREFS) || errors.Is(err, unix.EMSGSIZE)
}

// SendAll writes the whole of frame to a socket, with rights beside its first byte.
func SendAll(socket int, frame, rights []byte) error {
	for waited := time.Duration(0); len(frame) > 0; {
		n, err := unix.SendmsgN(socket, frame, rights, nil, unix.MSG_NOSIGNAL)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if NoRoom(err) && waited < roomWait {
			pause := time.Millisecond + waited/8
			time.Sleep(pause)
			waited += pause
			continue
		}
		if err != nil {
			return os.NewSyscallError("sendmsg", err)
		}
		frame, rights = frame[n:], nil
	}
	return nil
}

// Receive returns the next message and its descriptors, which the caller owns.
func (c *Conn) Receive() (m Message, fds []int, err error) {
	if m, err = c.receive(&fds); err != nil {
		CloseAll(fds...)
		return nil, nil, err
	}
	return m, fds, nil
}

func (c *Conn) receive(fds *[]int) (Message, error) {
	var header [headerSize]byte
	if err := c.fill(header[:], fds); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(header[:])
	if size > maxFrame {
		return nil, errMalformed
	}
	body := make([]byte, size)
	if err := c.fill(body, fds); err != nil {
		return nil, err
	}
	return decode(body)
}

// ReceiveSetup returns the first message.
func (c *Conn) ReceiveSetup() (*Setup, []int, error) {
	message, fds, err := c.Receive()
	setup, ok := message.(*Setup)
	if err == nil && !ok {
		err = errMalformed
	}
	return setup, fds, err
}

func (c *Conn) fill(buffer []byte, fds *[]int) error {
	var control [unix.SizeofCmsghdr + 4*maxFiles]byte
	for len(buffer) > 0 {
		n, controlSize, _, _, err := unix.Recvmsg(c.fd, buffer, control[:], receiveFlags)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return os.NewSyscallError("recvmsg", err)
		case n == 0:
			return io.EOF
		}
		messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
		for i := range messages {
			rights, _ := unix.ParseUnixRights(&messages[i])
			keepFromChildren(rights)
			*fds = append(*fds, rights...)
		}
		buffer = buffer[n:]
	}
	return nil
}

// HangUp tells the other end that nothing more will be sent.
func (c *Conn) HangUp() {
	c.sending.Lock()
	defer c.sending.Unlock()
	if !c.closed {
		_ = unix.Shutdown(c.fd, unix.SHUT_WR) // fails only if the other end has gone
	}
}

// Close frees the socket. Receive must have returned for the last time.
func (c *Conn) Close() {
	c.sending.Lock()
	defer c.sending.Unlock()
	if !c.closed {
		c.closed = true
		CloseAll(c.fd)
	}
}

// ComesFirst reports whether fd becomes readable within a quick command's time, and none of the others does.
func ComesFirst(fd int, others ...int) bool {
	const milliseconds = 5
	sources := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for _, other := range others {
		sources = append(sources, unix.PollFd{Fd: int32(other), Events: unix.POLLIN})
	}
	ready, _ := unix.Poll(sources, milliseconds)
	return ready == 1 && sources[0].Revents != 0
}

// CloseAll closes descriptors that were only passed along, never written to.
func CloseAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// IsInherited reports whether fd is open, and stays so across exec.
func IsInherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}
