package proxy

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"zuno/pkg/policy"
)

// EntryHint says how an allowed or denied domain is written.
const EntryHint = "write example.com, '*.example.com' or an IP address, with an optional :PORT, and no scheme or path"

// entry is one allowed or denied domain.
type entry struct {
	target
	wildcard bool
}

// CheckEntry says why text is not an allowed or denied domain, or is nil.
func CheckEntry(text string) error {
	_, err := parseEntry(text)
	return err
}

func parseEntry(text string) (e entry, err error) {
	if strings.Contains(text, "/") {
		return e, errors.New("it has a scheme, a path or a mask")
	}
	if text, e.wildcard = strings.CutPrefix(text, "*."); strings.Count(text, ":") > 1 && !strings.Contains(text, "[") {
		e.target, err = parseHost(text, 0)
	} else {
		e.target, err = parseTarget(text, 0)
	}
	if err == nil && e.wildcard && e.name == "" {
		err = errors.New("an IP address takes no wildcard")
	}
	return e, err
}

func (e entry) hasHost(t target) bool {
	if e.wildcard {
		return strings.HasSuffix(t.name, "."+e.name)
	}
	return e.name == t.name && e.addr == t.addr
}

// Rules decide what the proxy may reach.
type Rules struct {
	allowed, denied []entry
	open            bool // as if a wildcard matched every host and port
}

// NewRules reads the domains of p.
func NewRules(p policy.Policy) (Rules, error) {
	var entries []entry
	for _, text := range slices.Concat(p.AllowedDomains, p.DeniedDomains) {
		e, err := parseEntry(text)
		if err != nil {
			return Rules{}, policy.Errorf(policy.InvalidPolicy, "%q is not a domain: %v", text, err).Hint(EntryHint)
		}
		entries = append(entries, e)
	}
	n := len(p.AllowedDomains)
	return Rules{allowed: entries[:n], denied: entries[n:], open: n == 0 && p.Network == policy.NetworkAllow}, nil
}

// LoopbackPorts lists the ports that are allowed as 127.0.0.1:PORT. Clients never
// ask a proxy for that address, so each needs a relay.
func (r Rules) LoopbackPorts() (ports []uint16) {
	for _, e := range r.allowed {
		if e.addr == Loopback() && e.port != 0 && !r.denies(e.target) {
			ports = append(ports, e.port)
		}
	}
	return ports
}

// Loopback is 127.0.0.1.
func Loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

func (r Rules) denies(t target) bool {
	return slices.ContainsFunc(r.denied, func(e entry) bool { return e.hasHost(t) && (e.port == 0 || e.port == t.port) })
}

// grant is how a target came to be allowed. A greater one is trusted further.
type grant uint8

const (
	unlisted grant = iota
	byWildcard
	exactly
)

func (r Rules) grant(t target) (best grant) {
	if r.open {
		return byWildcard
	}
	for _, e := range r.allowed {
		if e.hasHost(t) && (e.port == t.port || e.port == 0 && (t.port == 80 || t.port == 443)) {
			if !e.wildcard {
				return exactly
			}
			best = byWildcard
		}
	}
	return best
}

// refusal is the error for a target that the rules forbid.
type refusal struct{ policy.Denial }

func (r *refusal) Error() string { return r.String() }

func refuse(t target, remedy string, args ...any) error {
	return &refusal{policy.Denial{Operation: "connect to", Target: t.String(), Remedy: fmt.Sprintf(remedy, args...)}}
}

// allowFlag is ready to be pasted into a shell, where brackets are a pattern.
func allowFlag(t target) string {
	if t.addr.Is6() {
		return "--allow-domain '" + t.String() + "'"
	}
	return "--allow-domain " + t.String()
}

// Remedy says what would let the proxy try HOST or HOST:PORT, or is "" if it would.
// It also reports whether a denied entry is the cause.
func (r Rules) Remedy(address string) (remedy string, denied bool) {
	t, err := parseTarget(address, 443)
	if err != nil {
		return "", false
	}
	if refused, ok := errors.AsType[*refusal](r.checkHost(t)); ok {
		return refused.Remedy, r.denies(t)
	}
	return "", false
}

// checkHost judges a target before anything is looked up.
func (r Rules) checkHost(t target) error {
	switch {
	case r.denies(t):
		return refuse(t, "%s is denied by --deny-domain or sandbox.deniedDomains, which no flag overrides", t.host())
	case r.grant(t) == unlisted:
		return refuse(t, "allow it with %s", allowFlag(t))
	}
	return nil
}

// checkAddresses returns those of t's addresses that may be dialled. The host's own are in own.
func (r Rules) checkAddresses(t target, addrs, own []netip.Addr) (usable []netip.Addr, err error) {
	for _, addr := range addrs {
		literal := target{addr: addr.Unmap().WithZone(""), port: t.port}
		switch reached := translated(literal.addr); {
		case r.denies(literal) || r.denies(target{addr: reached, port: t.port}):
			return nil, refuse(t, "its address %s is denied by --deny-domain or sandbox.deniedDomains, which no flag overrides", reached)
		case reached.IsUnspecified() || reached.IsMulticast():
			err = refuse(t, "%s is not the address of one host, so no flag allows it", reached)
		case r.grant(literal) == exactly:
			usable = append(usable, literal.addr)
		case !reached.IsGlobalUnicast() || slices.Contains(own, reached):
			err = refuse(t, "it leads to this host or its link; allow that with %s", allowFlag(literal))
		case isPrivate(reached) && r.grant(t) != exactly:
			err = refuse(t, "it has a private address, which only an exact entry reaches; allow it with %s", allowFlag(t))
		default:
			usable = append(usable, literal.addr)
		}
	}
	if len(usable) > 0 {
		return usable, nil
	}
	return nil, err
}

// translated is the IPv4 address that a NAT64 gateway would make of addr, or addr.
func translated(addr netip.Addr) netip.Addr {
	if bytes := addr.As16(); [12]byte(bytes[:12]) == [12]byte{0, 0x64, 0xff, 0x9b} {
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return addr
}

// isPrivate adds the range that carriers and VPNs share, and two retired ones.
func isPrivate(addr netip.Addr) bool {
	return addr.IsPrivate() || slices.ContainsFunc([]string{"100.64.0.0/10", "0.0.0.0/8", "fec0::/10"}, func(prefix string) bool {
		return netip.MustParsePrefix(prefix).Contains(addr)
	})
}
