package relay

import (
	"bytes"
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// lookEvery is how often the slave is asked whether the command wants input.
	lookEvery = 10 * time.Millisecond
	// unclaimedAfter is how long a typed line waits for another reader. Then it is
	// passed on, since a command that polls for input gives no sign of it.
	unclaimedAfter       = 500 * time.Millisecond
	pagersUnclaimedAfter = 10 * time.Second
	// maxBuffered is more than a pseudo-terminal holds.
	maxBuffered = 128 << 10

	newlines = unix.OPOST | unix.ONLCR
)

// await waits for an event on fd, which may be -1, or for a timeout, which may be negative.
func (t *Terminal) await(fd int, events int16, timeout time.Duration) (ready, ended bool) {
	watched := []unix.PollFd{{Fd: int32(fd), Events: events}, {Fd: int32(t.ended[0]), Events: unix.POLLIN}}
	_, _ = unix.Poll(watched, int(timeout.Milliseconds())) // a signal only makes it early
	return watched[0].Revents != 0, watched[1].Revents != 0
}

func (t *Terminal) copyOutput() {
	buffer := make([]byte, 16<<10)
	// A background process may write for ever.
	for left := maxBuffered; left > 0; {
		_, ended := t.await(t.master, unix.POLLIN, -time.Millisecond)
		n, _ := unix.Read(t.master, buffer)
		if n > 0 {
			t.show(buffer[:n])
		}
		if ended && n <= 0 {
			return
		} else if ended {
			left -= n
		}
	}
}

func (t *Terminal) show(output []byte) {
	t.mu.Lock()
	t.follow() // first, or the answer to a password prompt could be echoed
	t.mu.Unlock()
	if modesOf(t.real).Oflag&newlines == newlines {
		output = bytes.ReplaceAll(output, []byte("\r\n"), []byte("\n"))
	}
	for len(output) > 0 {
		n, err := unix.Write(t.real, output)
		if errors.Is(err, unix.EAGAIN) {
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(t.real), Events: unix.POLLOUT}}, -1) // the write tells
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		output = output[max(n, 0):]
	}
}

func (t *Terminal) copyInput() {
	var waitingSince time.Time
	for {
		t.mu.Lock()
		t.follow()
		watched := -1
		if t.taken {
			watched = t.real
		}
		var typed []byte
		switch waiting, _ := t.await(t.real, unix.POLLIN, 0); {
		case !waiting || t.closed || !t.inFront():
			waitingSince = time.Time{}
		case t.taken || (!waitingSince.IsZero() && time.Since(waitingSince) > t.patience()):
			if typed = t.read(); len(typed) == 0 {
				watched = -1 // it has been hung up
			}
		case waitingSince.IsZero():
			waitingSince = time.Now()
		}
		t.mu.Unlock()
		t.send(typed)
		if _, ended := t.await(watched, unix.POLLIN, lookEvery); ended {
			return
		}
	}
}

// patience is longer if the output is piped and the terminal is set for single keys. They are
// then most likely for a pager, which takes them only once it has something to show.
func (t *Terminal) patience() time.Duration {
	if t.Replaces&(1<<1) == 0 && modesOf(t.real).Lflag&unix.ICANON == 0 {
		return pagersUnclaimedAfter
	}
	return unclaimedAfter
}

// read returns what has been typed, and notes a Ctrl-C in it. The caller holds t.mu.
func (t *Terminal) read() []byte {
	typed, modes := make([]byte, 4096), modesOf(t.Slave)
	n, err := unix.Read(t.real, typed)
	if err == nil && n == 0 && modesOf(t.real).Lflag&unix.ICANON != 0 {
		return []byte{modes.Cc[unix.VEOF]}
	}
	typed = typed[:max(n, 0)]
	t.interrupted = t.interrupted || (modes.Lflag&unix.ISIG != 0 && bytes.IndexByte(typed, modes.Cc[unix.VINTR]) >= 0)
	return typed
}

// send waits for the command to take a long paste.
func (t *Terminal) send(typed []byte) {
	for len(typed) > 0 {
		n, err := unix.Write(t.master, typed)
		if typed = typed[max(n, 0):]; err != nil {
			if _, ended := t.await(t.master, unix.POLLOUT, lookEvery); ended {
				return
			}
		}
	}
}

// follow takes the real terminal once the command wants its own, and has it treat
// output as that one does. The caller holds t.mu.
func (t *Terminal) follow() {
	modes := modesOf(t.Slave)
	if !t.taken {
		if t.closed || (modes == t.given && !t.hasReader()) {
			return
		}
		if !t.inFront() {
			_ = unix.Kill(0, unix.SIGTTIN) // as the kernel would have stopped the command
			return
		}
		if modes == t.given {
			t.copyModes() // a job that began in the background got those of the shell's editor
			modes = t.given
		}
		// In raw mode a Ctrl-D that is already waiting would read as a NUL.
		for waiting, _ := t.await(t.real, unix.POLLIN, 0); waiting; waiting, _ = t.await(t.real, unix.POLLIN, 0) {
			typed := t.read()
			if n, _ := unix.Write(t.master, typed); n <= 0 {
				break
			}
		}
		t.taken, t.saved = true, modesOf(t.real)
	}
	raw := t.saved
	raw.Iflag &^= unix.BRKINT | unix.ICRNL | unix.INLCR | unix.IGNCR | unix.ISTRIP | unix.IXON
	raw.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
	raw.Oflag = raw.Oflag&^newlines | modes.Oflag&newlines
	if raw.Cc[unix.VMIN], raw.Cc[unix.VTIME] = 1, 0; raw != modesOf(t.real) && t.inFront() {
		setModes(t.real, raw)
	}
}

// hasReader reports whether a process is blocked in a read of the slave. It then holds
// a lock that even an empty read needs.
func (t *Terminal) hasReader() bool {
	_, err := unix.Read(t.Slave, nil)
	return errors.Is(err, unix.EAGAIN)
}

// release gives the real terminal its modes back. The caller holds t.mu.
func (t *Terminal) release() {
	if t.taken && t.inFront() {
		setModes(t.real, t.saved)
	}
	t.taken = false
}
