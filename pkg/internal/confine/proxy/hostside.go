package proxy

import (
	"context"
	"net"
	"net/netip"

	"zuno/pkg/policy"
)

// ServeOnHost is for a sandbox that has no network of its own. The proxy then
// listens on the host's loopback, where the password keeps other users out.
func (g *Gateway) ServeOnHost(password string) error {
	if len(g.hostPort)+len(g.publish) > 0 {
		return policy.Errorf(policy.UnsupportedPolicy, "ports need a private loopback, which this platform lacks").
			Hint("drop --publish, --host-port and --allow-domain 127.0.0.1:PORT, or use --network allow alone")
	}
	if g.proxy == nil {
		return nil
	}
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(Loopback(), 0)))
	if err != nil {
		return policy.Errorf(policy.IOError, "the proxy cannot listen: %w", err).Hint("check that the loopback interface is up")
	}
	ctx, cancel := context.WithCancel(context.Background())
	g.proxy.Password, g.proxyPort = password, listener.Addr().(*net.TCPAddr).AddrPort().Port()
	g.stop = func() {
		cancel()
		_ = listener.Close()
	}
	go Serve(ctx, listener, g.proxy.Handle)
	return nil
}
