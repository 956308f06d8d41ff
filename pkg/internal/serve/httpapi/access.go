package httpapi

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// exposure is who can reach a listener.
type exposure uint8

const (
	onLoopback exposure = iota
	onNetwork
	onSocket
)

// access decides whose requests are answered.
type access struct {
	exposure exposure
	// names are this server's, besides localhost.
	names []string
	// Digests have one length, so comparing them does not reveal the token's.
	tokenDigest [sha256.Size]byte
}

// checkSource keeps web pages out, also one whose name has been pointed at this server.
func (a access) checkSource(r *http.Request) error {
	if !a.isOwn((&url.URL{Host: r.Host}).Hostname()) {
		return policy.Errorf(foreignHost, "this server is not %s", flags.Quote(r.Host)).
			Hint("use the URL that it printed, or start it with --allow-host NAME")
	}
	for _, origin := range r.Header.Values("Origin") {
		if a.exposure == onSocket || !strings.EqualFold(origin, "http://"+r.Host) {
			return policy.Errorf(foreignOrigin, "requests from the web page %s are refused", flags.Quote(origin)).
				Hint("call the API from a program, with no Origin header")
		}
	}
	return nil
}

func (a access) isOwn(host string) bool {
	named := func(name string) bool { return strings.EqualFold(name, host) }
	// No browser reaches a Unix socket, and its clients make the name up.
	if a.exposure == onSocket || named("localhost") || slices.ContainsFunc(a.names, named) {
		return true
	}
	// Only a name can be rebound, and behind NAT a server cannot know its addresses.
	address, err := netip.ParseAddr(host)
	return err == nil && (address.IsLoopback() || a.exposure == onNetwork)
}

func (a access) checkToken(r *http.Request) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	if subtle.ConstantTimeCompare(digest[:], a.tokenDigest[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	return policy.Errorf(unauthorized, "the token is missing or wrong").
		Hint("send the Authorization header with a Bearer token: %s, or the content of the file that the server named at start-up", tokenVariable)
}
