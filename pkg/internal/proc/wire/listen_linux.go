package wire

import "golang.org/x/sys/unix"

// ListenInside listens at a port of a sandbox's private loopback: on both 127.0.0.1
// and ::1, where the kernel has IPv6. newSocket makes a stream socket in that network.
func ListenInside(port uint16, newSocket func(family int) (int, error)) (int, error) {
	var address unix.Sockaddr = &unix.SockaddrInet6{Port: int(port)}
	fd, err := newSocket(unix.AF_INET6) // a new network's sockets serve both families
	if err == nil {
		err = unix.BindToDevice(fd, "lo")
		if err != nil {
			CloseAll(fd)
		}
	}
	if err != nil {
		address = &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)}
		if fd, err = newSocket(unix.AF_INET); err != nil {
			return -1, err
		}
	}
	if err = unix.Bind(fd, address); err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		CloseAll(fd)
		return -1, err
	}
	return fd, nil
}
