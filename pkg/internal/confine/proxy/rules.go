package proxy

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"zuno/pkg/internal/text/domain"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// Rules decide what the proxy may reach.
type Rules struct {
	allowed, denied []domain.Entry
	open            bool // as if a wildcard matched every host and port
}

// NewRules reads the domains of p.
func NewRules(p policy.Policy) (Rules, error) {
	var entries []domain.Entry
	for _, text := range slices.Concat(p.AllowedDomains, p.DeniedDomains) {
		e, err := domain.ParseEntry(text)
		if err != nil {
			return Rules{}, policy.Errorf(policy.InvalidPolicy, "%q is not a domain: %v", text, err).Hint(domain.EntryHint)
		}
		entries = append(entries, e)
	}
	n := len(p.AllowedDomains)
	r := Rules{allowed: entries[:n], denied: entries[n:], open: n == 0 && p.Network == policy.NetworkAllow}
	err := r.allowSecrets(p)
	return r, err
}

// LoopbackPorts lists the ports that are allowed as 127.0.0.1:PORT. Clients never
// ask a proxy for that address, so each needs a relay.
func (r Rules) LoopbackPorts() (ports []uint16) {
	for _, e := range r.allowed {
		if e.Addr == Loopback() && e.Port != 0 && !r.denies(e.Target) {
			ports = append(ports, e.Port)
		}
	}
	return ports
}

// Loopback is 127.0.0.1.
func Loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

func (r Rules) denies(t domain.Target) bool {
	return slices.ContainsFunc(r.denied, func(e domain.Entry) bool { return e.HasHost(t) && (e.Port == 0 || e.Port == t.Port) })
}

// grant is how a target came to be allowed. A greater one is trusted further.
type grant uint8

const (
	unlisted grant = iota
	byWildcard
	byExactEntry
)

func (r Rules) grant(t domain.Target) (best grant) {
	if r.open {
		best = byWildcard
	}
	for _, e := range r.allowed {
		if e.HasHost(t) && (e.Port == t.Port || e.Port == 0 && (t.Port == 80 || t.Port == 443)) {
			if !e.Wildcard {
				return byExactEntry
			}
			best = byWildcard
		}
	}
	return best
}

// refusal is the error for a target that the rules forbid.
type refusal struct{ policy.Denial }

func (r *refusal) Error() string { return r.String() }

func refuse(t domain.Target, remedy string, args ...any) error {
	return &refusal{policy.Denial{Operation: "connect to", Target: t.String(), Remedy: fmt.Sprintf(remedy, args...)}}
}

// refuseWithout refuses t for want of an entry.
func refuseWithout(t, entry domain.Target, lead string) error {
	allow := policy.Allowance{Flag: "--allow-domain", Value: entry.String()}
	return &refusal{policy.Denial{Operation: "connect to", Target: t.String(), Remedy: lead + " with " + shellparse.Join(allow.Args()), Allow: allow}}
}

// Refuses says whether the proxy would refuse to try HOST or HOST:PORT, and how.
func (r Rules) Refuses(address string) (policy.Denial, bool) {
	if t, err := domain.ParseTarget(address, 443); err == nil {
		if refused, ok := errors.AsType[*refusal](r.checkHost(t)); ok {
			return refused.Denial, true
		}
	}
	return policy.Denial{}, false
}

// checkHost judges a target before anything is looked up.
func (r Rules) checkHost(t domain.Target) error {
	switch {
	case r.denies(t):
		return refuse(t, "%s is denied by --deny-domain or sandbox.deniedDomains, which no flag overrides", t.Host())
	case r.grant(t) == unlisted:
		return refuseWithout(t, t, "allow it")
	}
	return nil
}

// checkAddresses returns those of t's addresses that may be dialled. The host's own are in own.
func (r Rules) checkAddresses(t domain.Target, addrs, own []netip.Addr) (usable []netip.Addr, err error) {
	for _, addr := range addrs {
		literal := domain.Target{Addr: addr.Unmap().WithZone(""), Port: t.Port}
		switch reached := fromNAT64(literal.Addr); {
		case r.denies(literal) || r.denies(domain.Target{Addr: reached, Port: t.Port}):
			return nil, refuse(t, "its address %s is denied by --deny-domain or sandbox.deniedDomains, which no flag overrides", reached)
		case reached.IsUnspecified() || reached.IsMulticast():
			err = refuse(t, "%s is not the address of one host, so no flag allows it", reached)
		case r.grant(literal) == byExactEntry:
			usable = append(usable, literal.Addr)
		case !reached.IsGlobalUnicast() || slices.Contains(own, reached):
			err = refuseWithout(t, literal, "it leads to this host or its link; allow that")
		case isPrivate(reached) && r.grant(t) != byExactEntry:
			err = refuseWithout(t, t, "it has a private address, which only an exact entry reaches; allow it")
		default:
			usable = append(usable, literal.Addr)
		}
	}
	if len(usable) > 0 {
		return usable, nil
	}
	return nil, err
}

// fromNAT64 is the IPv4 address that a NAT64 gateway would make of addr, or addr.
func fromNAT64(addr netip.Addr) netip.Addr {
	if bytes := addr.As16(); [12]byte(bytes[:12]) == [12]byte{0, 0x64, 0xff, 0x9b} {
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return addr
}

// isPrivate covers the usual private ranges, the one that carriers and VPNs share, and two retired ones.
func isPrivate(addr netip.Addr) bool {
	return addr.IsPrivate() || slices.ContainsFunc([]string{"100.64.0.0/10", "0.0.0.0/8", "fec0::/10"}, func(prefix string) bool {
		return netip.MustParsePrefix(prefix).Contains(addr)
	})
}
