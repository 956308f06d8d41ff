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
		fd, err := listen(port)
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

func listen(port uint16) (int, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)})
	}
	if err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	return fd, err
}

func supplySockets(line *wire.Conn) {
	for {
		message, _, _ := line.Receive()
		request, ok := message.(*wire.Socket)
		if !ok {
			return
		}
		var made []int
		if fd, err := unix.Socket(request.Family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err == nil {
			made = append(made, fd)
		}
		_ = line.Send(request, made...) // if Zuno has gone, Receive says so
		wire.CloseAll(made...)
	}
}
