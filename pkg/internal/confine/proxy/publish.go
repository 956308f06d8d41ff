package proxy

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"

	"zuno/pkg/policy"
)

// published holds this process's ports. Sandboxes under one policy overlap, as when
// a warm one is rebuilt, so they share a port, and the newest gets its connections.
var published struct {
	sync.Mutex
	ports []*publishedPort
}

type publishedPort struct {
	number   uint16
	listener net.Listener
	claims   []*func(Conn)
}

// Publish gives handle the connections to a port of the host's 127.0.0.1, until withdraw is called.
func Publish(number uint16, handle func(Conn)) (withdraw func(), err error) {
	published.Lock()
	defer published.Unlock()
	at := slices.IndexFunc(published.ports, func(p *publishedPort) bool { return p.number == number })
	if at < 0 {
		listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(Loopback(), number)))
		if err != nil {
			return nil, policy.Errorf(policy.InvalidPolicy, "cannot publish port %d: %v", number, err).
				Hint("stop what uses it, or choose another port of the host's with --publish HOST:SANDBOX")
		}
		at, published.ports = len(published.ports), append(published.ports, &publishedPort{number: number, listener: listener})
		go Serve(context.Background(), listener, published.ports[at].handle)
	}
	port := published.ports[at]
	port.claims = append(port.claims, &handle)
	return func() { port.withdraw(&handle) }, nil
}

func (p *publishedPort) handle(_ context.Context, conn Conn) {
	newest := func(Conn) {}
	published.Lock()
	if len(p.claims) > 0 {
		newest = *p.claims[len(p.claims)-1]
	}
	published.Unlock()
	newest(conn)
}

func (p *publishedPort) withdraw(claim *func(Conn)) {
	published.Lock()
	defer published.Unlock()
	if p.claims = slices.DeleteFunc(p.claims, func(other *func(Conn)) bool { return other == claim }); len(p.claims) == 0 {
		_ = p.listener.Close()
		published.ports = slices.DeleteFunc(published.ports, func(other *publishedPort) bool { return other == p })
	}
}
