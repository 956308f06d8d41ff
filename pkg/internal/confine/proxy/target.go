// Package proxy is the only way out of a sandbox's private network: a proxy that
// speaks HTTP, CONNECT and SOCKS5 on one port, and relays for single ports.
//
// It runs outside the sandbox, and trusts nothing that a client sends. It parses
// HTTP itself, since net/http would slow the start of every program that links it.
package proxy

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"zuno/pkg/policy"
)

// target is a host and port in their one canonical spelling.
type target struct {
	name string     // "" for an IP literal
	addr netip.Addr // valid for an IP literal
	port uint16     // zero if none was given
}

func (t target) host() string {
	if t.name != "" {
		return t.name
	}
	return t.addr.String()
}

func (t target) String() string { return net.JoinHostPort(t.host(), strconv.Itoa(int(t.port))) }

// parseTarget reads HOST, HOST:PORT, [IPv6] or [IPv6]:PORT.
func parseTarget(text string, defaultPort uint16) (target, error) {
	host, port := text, defaultPort
	if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexByte(text, ']') {
		var ok bool
		if port, ok = policy.ParsePort(text[colon+1:]); !ok {
			return target{}, errors.New("its port is not a number from 1 to 65535")
		}
		host = text[:colon]
	}
	bracketed := strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]")
	if bracketed {
		host = host[1 : len(host)-1]
	}
	if bracketed != strings.Contains(host, ":") {
		return target{}, errors.New("an IPv6 address, and nothing else, goes in brackets")
	}
	return parseHost(host, port)
}

func parseHost(host string, port uint16) (target, error) {
	host = strings.TrimSuffix(host, ".")
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		return target{addr: addr.Unmap(), port: port}, nil
	}
	var last string
	for last = range strings.SplitSeq(host, ".") {
		if last == "" || len(last) > 63 || len(host) > 253 || last[0] == '-' || !madeOf(last, "-_") {
			return target{}, errors.New("it is neither an ASCII host name nor an IP address")
		}
	}
	// Some resolvers read 0x7f.1 and 2130706433 as addresses.
	if last = strings.ToLower(last); strings.Trim(last, digits) == "" || strings.HasPrefix(last, "0x") {
		return target{}, errors.New("an IPv4 address is written as four decimal numbers")
	}
	return target{name: strings.ToLower(host), port: port}, nil
}

const digits = "0123456789"

// madeOf reports whether text holds only ASCII letters, digits and these marks.
func madeOf(text, marks string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	})
}
