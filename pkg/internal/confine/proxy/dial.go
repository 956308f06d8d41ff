package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"zuno/pkg/internal/text/domain"
)

const dialTimeout = 15 * time.Second

// Conn is a connection whose sending half can be closed alone.
type Conn interface {
	net.Conn
	CloseWrite() error
}

// Network is the world outside the sandbox.
type Network interface {
	Lookup(ctx context.Context, name string) ([]netip.Addr, error)
	Dial(ctx context.Context, to netip.AddrPort) (Conn, error)
	OwnAddresses() ([]netip.Addr, error)
}

// Host is this process's own network.
type Host struct{}

// Lookup implements [Network].
func (Host) Lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
}

// Dial implements [Network].
func (Host) Dial(ctx context.Context, to netip.AddrPort) (Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, to)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// OwnAddresses implements [Network].
func (Host) OwnAddresses() (own []netip.Addr, err error) {
	all, err := net.InterfaceAddrs()
	for _, addr := range all {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own, err
}

func (p *Proxy) lookup(ctx context.Context, t domain.Target) ([]netip.Addr, error) {
	if t.Name == "" {
		return []netip.Addr{t.Addr}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return p.Network.Lookup(ctx, t.Name)
}

// dialTarget connects to t if the rules allow it. If t is behind the upstream proxy via,
// it connects to that instead, and returns it.
func (p *Proxy) dialTarget(ctx context.Context, t domain.Target, behind *upstream) (Conn, *upstream, error) {
	addrs, via, err := p.checkedAddresses(ctx, p.Rules, t, behind)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Allow.Flag != "" && p.Reconsider != nil {
		if rules, changed := p.Reconsider(ctx, t); changed {
			addrs, via, err = p.checkedAddresses(ctx, rules, t, behind)
		}
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		p.Refused(refused.Denial)
	}
	if err != nil {
		return nil, nil, err
	}
	if via != nil {
		t = via.Target
		if addrs, err = p.lookup(ctx, t); err != nil {
			return nil, nil, fmt.Errorf("cannot find the upstream proxy: %w", err)
		}
	}
	// IPv4 goes first, since a broken IPv6 route would cost a whole timeout.
	slices.SortStableFunc(addrs, func(a, b netip.Addr) int { return cmp.Compare(a.Unmap().BitLen(), b.Unmap().BitLen()) })
	err = errors.New("it has no address")
	for _, addr := range addrs {
		var conn Conn
		if conn, err = p.Network.Dial(ctx, netip.AddrPortFrom(addr.Unmap(), t.Port)); err == nil {
			return conn, via, nil
		}
	}
	return nil, nil, fmt.Errorf("cannot reach %s: %w", t, err)
}

// checkedAddresses judges t, looks it up once, and returns the addresses that passed.
func (p *Proxy) checkedAddresses(ctx context.Context, rules Rules, t domain.Target, via *upstream) ([]netip.Addr, *upstream, error) {
	if err := rules.checkHost(t); err != nil {
		return nil, nil, err
	}
	if p.Upstreams.bypasses(t) {
		via = nil
	}
	addrs, err := p.lookup(ctx, t)
	switch {
	case err != nil && via != nil: // behind some proxies, only they can look names up
		return nil, via, nil
	case err != nil:
		return nil, nil, err
	}
	var own []netip.Addr
	if !slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return !addr.IsLoopback() }) {
		via = nil
	} else if own, err = p.Network.OwnAddresses(); err != nil {
		return nil, nil, fmt.Errorf("cannot list this host's addresses: %w", err)
	}
	usable, err := rules.checkAddresses(t, addrs, own)
	if via != nil && err == nil && len(usable) < len(addrs) { // the upstream might pick a refused address
		err = fmt.Errorf("%s has a local address, which the upstream proxy might use: add it to NO_PROXY", t.Host())
	}
	return usable, via, err
}
