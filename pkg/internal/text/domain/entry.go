package domain

import (
	"errors"
	"strings"
)

// EntryHint says how an allowed or denied domain is written.
const EntryHint = "write example.com, '*.example.com' or an IP address, with an optional :PORT, and no scheme or path"

// Entry is one allowed or denied domain.
type Entry struct {
	Target
	Wildcard bool // it covers the names below Name, and not Name itself
}

// ParseEntry reads HOST, *.HOST or an IP address, with an optional :PORT.
func ParseEntry(text string) (e Entry, err error) {
	if strings.Contains(text, "/") {
		return e, errors.New("it has a scheme, a path or a mask")
	}
	if text, e.Wildcard = strings.CutPrefix(text, "*."); strings.Count(text, ":") > 1 && !strings.Contains(text, "[") {
		e.Target, err = ParseHost(text, 0)
	} else {
		e.Target, err = ParseTarget(text, 0)
	}
	if err == nil && e.Wildcard && e.Name == "" {
		err = errors.New("an IP address takes no wildcard")
	}
	return e, err
}

// HasHost reports whether e covers t's host, whatever the ports.
func (e Entry) HasHost(t Target) bool {
	if e.Wildcard {
		return strings.HasSuffix(t.Name, "."+e.Name)
	}
	return e.Name == t.Name && e.Addr == t.Addr
}
