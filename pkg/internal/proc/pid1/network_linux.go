package pid1

import (
	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// openNetwork makes the sockets that go back with Ready. A socket stays in the
// network that it was made in, whichever process uses it.
func openNetwork(setup *wire.Setup) (fds []int, err error) {
	for _, port := range setup.Listen {
		fd, err := wire.ListenInside(port, newSocket)
		if err != nil {
			return nil, policy.Errorf(policy.InvalidPolicy, "cannot listen on port %d inside the sandbox: %v", port, err).
				Hint("choose a port from 1024 up with --host-port HOST:SANDBOX")
		}
		fds = append(fds, fd)
	}
	if setup.Publishes {
		line, far, err := wire.Pair()
		if err != nil {
			return nil, err
		}
		fds = append(fds, far)
		go supplySockets(line)
	}
	return fds, nil
}

func newSocket(family int) (int, error) {
	return unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

func supplySockets(line *wire.Conn) {
	for {
		message, _, _ := line.Receive()
		request, ok := message.(*wire.Socket)
		if !ok {
			return
		}
		var made []int
		if fd, err := newSocket(request.Family); err == nil {
			made = append(made, fd)
		}
		if wire.NoRoom(line.Send(request, made...)) {
			_ = line.Send(request) // if Zuno has gone, Receive says so
		}
		wire.CloseAll(made...)
	}
}
