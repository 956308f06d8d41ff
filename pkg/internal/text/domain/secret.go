package domain

import (
	"errors"
	"net/netip"
	"strings"
)

// SecretHint says how a secret is written.
const SecretHint = "write a variable's name and one host, such as GITHUB_TOKEN@api.github.com, with an optional :PORT"

// Secret binds a variable to one host.
type Secret struct {
	Variable string
	Target
}

// ParseSecret reads NAME@HOST[:PORT]. Its errors quote nothing, since a value
// may have been given in the name's place.
func ParseSecret(text string) (Secret, error) {
	name, host, found := strings.Cut(text, "@")
	if !found || name == "" || !MadeOf(name, "_") || name[0] <= '9' {
		return Secret{}, errors.New("it does not start with a variable's name and @")
	}
	entry, err := ParseEntry(host)
	switch {
	case err != nil:
		return Secret{}, errors.New("its host is not valid: " + err.Error())
	case entry.Wildcard:
		return Secret{}, errors.New("its host has a wildcard, and a secret goes only to hosts that are named")
	case entry.Addr == netip.IPv6Loopback() || entry.IsLocalhost() && entry.Port < 1024:
		return Secret{}, errors.New("a server on this host is written localhost:PORT, with a port from 1024 up")
	}
	return Secret{name, entry.Target}, nil
}

// IsLocalhost reports whether t is localhost or 127.0.0.1.
func (t Target) IsLocalhost() bool {
	return t.Name == "localhost" || t.Addr == netip.AddrFrom4([4]byte{127, 0, 0, 1})
}
