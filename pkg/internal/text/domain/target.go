// Package domain reads hosts and ports, and the entries of the allowed and denied
// domains that match them. It does not import net, so checking a setting links no resolver.
package domain

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"zuno/pkg/policy"
)

// Target is a host and port in their one canonical spelling.
type Target struct {
	Name string     // "" for an IP literal
	Addr netip.Addr // valid for an IP literal
	Port uint16     // zero if none was given
}

// Host is the name, or else the address.
func (t Target) Host() string {
	if t.Name != "" {
		return t.Name
	}
	return t.Addr.String()
}

func (t Target) String() string {
	if t.Addr.IsValid() {
		return netip.AddrPortFrom(t.Addr, t.Port).String()
	}
	return t.Name + ":" + strconv.Itoa(int(t.Port))
}

// ParseTarget reads HOST, HOST:PORT, [IPv6] or [IPv6]:PORT.
func ParseTarget(text string, defaultPort uint16) (Target, error) {
	host, port := text, defaultPort
	if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexByte(text, ']') {
		var ok bool
		if port, ok = policy.ParsePort(text[colon+1:]); !ok {
			return Target{}, errors.New("its port is not a number from 1 to 65535")
		}
		host = text[:colon]
	}
	bracketed := strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]")
	if bracketed {
		host = host[1 : len(host)-1]
	}
	if bracketed != strings.Contains(host, ":") {
		return Target{}, errors.New("an IPv6 address, and nothing else, goes in brackets")
	}
	return ParseHost(host, port)
}

// ParseHost reads a host name or an IP address, without brackets.
func ParseHost(host string, port uint16) (Target, error) {
	host = strings.TrimSuffix(host, ".")
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		return Target{Addr: addr.Unmap(), Port: port}, nil
	}
	var last string
	for last = range strings.SplitSeq(host, ".") {
		if last == "" || len(last) > 63 || len(host) > 253 || last[0] == '-' || !MadeOf(last, "-_") {
			return Target{}, errors.New("it is neither an ASCII host name nor an IP address")
		}
	}
	// Some resolvers read 0x7f.1 and 2130706433 as addresses.
	if last = strings.ToLower(last); strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return Target{}, errors.New("an IPv4 address is written as four decimal numbers")
	}
	return Target{Name: strings.ToLower(host), Port: port}, nil
}

// MadeOf reports whether text holds only ASCII letters, digits and these marks.
func MadeOf(text, marks string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	})
}
