package proxy

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/poller"
	"zuno/pkg/policy"
)

// drainTimeout is how long relays may outlive their sandbox.
const drainTimeout = time.Second

// Open does nothing, since the sandbox makes the sockets.
func (*Gateway) Open() error { return nil }

// Start takes over the sockets that the sandbox made, and serves them until it is
// gone.
func (g *Gateway) Start(fds []int, gone <-chan struct{}) error {
	listeners := len(g.InnerPorts())
	want := listeners
	if g.Publishes() {
		want++
	}
	switch {
	case len(fds) != want:
		wire.CloseAll(fds...)
		return os.NewSyscallError("recvmsg", unix.EMFILE) // the kernel drops those that do not fit
	case want == 0:
		return nil
	case want == listeners:
		return g.serve(fds, nil, gone)
	}
	g.inside = &innerNetwork{line: wire.Inherit(fds[listeners]), gone: gone}
	return g.serve(fds[:listeners], []func(){g.inside.close}, gone)
}

// serve takes over a listener for each of the inner ports, and has Stop take the steps of undo too.
func (g *Gateway) serve(listeners []int, undo []func(), gone <-chan struct{}) error {
	ctx, cancel := context.WithCancel(context.Background())
	var failures []error
	// relaying is held for reading by relays, which may still be passing on what a command sent last.
	var relaying sync.RWMutex
	for i, fd := range listeners {
		file := os.NewFile(uintptr(fd), "listener")
		listener, err := net.FileListener(file)
		if errors.Is(err, unix.ENOSPC) {
			err = poller.Shortage()
		}
		if err != nil {
			failures = append(failures, err, file.Close())
			continue
		}
		undo = append(undo, func() {
			awaitAccepted(ctx, fd)
			_, _ = listener.Close(), file.Close()
		})
		if i == len(g.hostPort) {
			go Serve(ctx, listener, g.proxy.Handle)
			continue
		}
		relaying.RLock()
		go func() {
			defer relaying.RUnlock()
			Serve(ctx, listener, g.relayTo(g.hostPort[i], g.toHost(g.hostPort[i])))
		}()
	}
	for _, m := range g.publish {
		relay := Relay(func(ctx context.Context) (Conn, error) { return g.inside.dial(ctx, m.Sandbox) })
		withdraw, err := Publish(m.Host, func(client Conn) {
			relaying.RLock()
			defer relaying.RUnlock()
			defer context.AfterFunc(ctx, func() { _ = client.Close() })()
			relay(ctx, client)
		})
		if err != nil {
			failures = append(failures, err)
			break
		}
		undo = append(undo, withdraw)
	}
	g.stop = sync.OnceFunc(func() {
		defer time.AfterFunc(drainTimeout, cancel).Stop()
		for _, step := range undo {
			step()
		}
		relaying.Lock()
		defer relaying.Unlock()
		cancel()
	})
	go func() {
		<-gone
		g.stop()
	}()
	return errors.Join(failures...)
}

// awaitAccepted waits until no connection is in a listener's queue.
func awaitAccepted(ctx context.Context, listener int) {
	for ctx.Err() == nil {
		if waiting, _ := unix.Poll([]unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}, 0); waiting == 0 {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// toHost relays to the host's 127.0.0.1, and for --host-port else to its ::1.
func (g *Gateway) toHost(m policy.PortMap) func(context.Context, Conn) {
	return Relay(func(ctx context.Context) (Conn, error) {
		conn, err := Host{}.Dial(ctx, netip.AddrPortFrom(Loopback(), m.Host))
		if err != nil && slices.Contains(g.askedHostPorts, m) {
			return Host{}.Dial(ctx, netip.AddrPortFrom(netip.IPv6Loopback(), m.Host))
		}
		return conn, err
	})
}

// innerNetwork dials the sandbox's loopback, with sockets that its PID 1 makes.
type innerNetwork struct {
	mu   sync.Mutex
	line *wire.Conn
	gone <-chan struct{}
}

func (n *innerNetwork) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.line.Close()
}

var errNoSocket = errors.New("the sandbox made no socket")

// dial tries ::1 too, which is all that some servers take "localhost" to mean.
func (n *innerNetwork) dial(ctx context.Context, port uint16) (Conn, error) {
	conn, err := n.connect(ctx, unix.AF_INET, &unix.SockaddrInet4{Addr: Loopback().As4(), Port: int(port)})
	if err != nil && !errors.Is(err, errNoSocket) {
		return n.connect(ctx, unix.AF_INET6, &unix.SockaddrInet6{Addr: netip.IPv6Loopback().As16(), Port: int(port)})
	}
	return conn, err
}

func (n *innerNetwork) socket(family int) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if err := n.line.Send(&wire.Socket{Family: family}); err != nil {
		return -1, err
	}
	_, fds, err := n.line.Receive()
	if err != nil || len(fds) != 1 {
		return -1, errNoSocket
	}
	return fds[0], nil
}

func (n *innerNetwork) connect(ctx context.Context, family int, to unix.Sockaddr) (Conn, error) {
	fd, err := n.socket(family)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "published port")
	defer func() { _ = file.Close() }()
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	// On a loopback this waits only while the server's queue is full, but would
	// then notice the sandbox's end only at its next try, up to a minute later.
	defer context.AfterFunc(ctx, func() {
		_ = raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_RDWR) })
	})()
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Connect(fd, to)
	}
	if err != nil {
		return nil, err
	}
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(Conn), nil
}
