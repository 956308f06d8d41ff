package policy

import (
	"strconv"
	"strings"
)

// PortMap joins a TCP port of the host's 127.0.0.1 to one of the sandbox's.
type PortMap struct{ Host, Sandbox uint16 }

// ParsePort reads a number from 1 to 65535.
func ParsePort(text string) (uint16, bool) {
	port, err := strconv.ParseUint(text, 10, 16)
	return uint16(port), err == nil && port > 0
}

// ParsePortMap reads PORT or HOST:SANDBOX.
func ParsePortMap(text string) (PortMap, bool) {
	outer, inner, two := strings.Cut(text, ":")
	if !two {
		inner = outer
	}
	host, hostOK := ParsePort(outer)
	sandbox, sandboxOK := ParsePort(inner)
	return PortMap{host, sandbox}, hostOK && sandboxOK
}

// EffectiveNetwork is the network that the sandbox is built with. Domains and
// ports need a private one, even under [NetworkAllow]: on the host's, a command
// could go round the proxy.
func (p Policy) EffectiveNetwork() Network {
	if len(p.AllowedDomains)+len(p.Secrets)+len(p.PublishPorts)+len(p.HostPorts) > 0 || p.Network == NetworkAllow && len(p.DeniedDomains) > 0 {
		return NetworkLoopback
	}
	return p.Network
}

// Proxied reports whether commands reach other hosts through Zuno's proxy.
func (p Policy) Proxied() bool {
	return len(p.AllowedDomains)+len(p.Secrets) > 0 || p.Network == NetworkAllow && p.EffectiveNetwork() != NetworkAllow
}

// NetworkLabel is the effective network and the ways out of it, as in "loopback+proxy".
func (p Policy) NetworkLabel() string {
	label := p.EffectiveNetwork().String()
	if p.Proxied() {
		label += "+proxy"
	}
	if len(p.PublishPorts)+len(p.HostPorts) > 0 {
		label += "+ports"
	}
	return label
}
