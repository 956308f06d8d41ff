package proxy

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

// upstream is a proxy that this host must go through.
type upstream struct {
	domain.Target
	authorization string // a whole header line, or ""
}

// Upstreams are the proxies that Zuno's own environment names.
type Upstreams struct {
	plain, tunnel *upstream
	except        []string
}

// ReadUpstreams reads HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, in either case.
func ReadUpstreams(getenv func(string) string) (u Upstreams, err error) {
	get := func(name string) string { return cmp.Or(getenv(strings.ToLower(name)), getenv(name)) }
	read := func(name, other string) (*upstream, error) {
		if get(name) != "" {
			return parseUpstream(name, get(name))
		}
		via, err := parseUpstream("ALL_PROXY", get("ALL_PROXY"))
		if err != nil && get(other) != "" { // ALL_PROXY is often the same proxy's SOCKS port
			return parseUpstream(other, get(other))
		}
		return via, err
	}
	u.except = strings.FieldsFunc(get("NO_PROXY"), func(r rune) bool { return r == ',' || r == ' ' })
	if u.tunnel, err = read("HTTPS_PROXY", "HTTP_PROXY"); err == nil {
		u.plain, err = read("HTTP_PROXY", "HTTPS_PROXY")
	}
	return u, err
}

// parseUpstream never quotes the value, which may hold a password.
func parseUpstream(variable, value string) (via *upstream, err error) {
	if value == "" {
		return via, nil
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	via = new(upstream)
	address, err := url.Parse(value)
	if err == nil {
		via.Target, err = domain.ParseTarget(address.Host, 80)
	}
	if err != nil || address.Scheme != "http" {
		return nil, policy.Errorf(policy.UnsupportedPolicy, "%s is not an http:// proxy, the only kind that allowed domains can go through", variable).
			Hint("set it to http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, or unset it")
	}
	if address.User != nil {
		password, _ := address.User.Password()
		via.authorization = "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)) + crlf
	}
	return via, nil
}

func (u Upstreams) bypasses(t domain.Target) bool {
	return slices.ContainsFunc(u.except, func(text string) bool {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			return prefix.Contains(t.Addr)
		}
		e, err := domain.ParseEntry(strings.TrimPrefix(text, "."))
		below := domain.Entry{Target: e.Target, Wildcard: true}
		return text == "*" || err == nil && (e.HasHost(t) || below.HasHost(t)) && (e.Port == 0 || e.Port == t.Port)
	})
}

// connect asks the upstream proxy at the other end of server for a tunnel to t.
func (via *upstream) connect(server peer, t domain.Target) error {
	_ = server.SetDeadline(time.Now().Add(headTimeout))
	if _, err := io.WriteString(server, "CONNECT "+t.String()+" HTTP/1.1\r\nHost: "+t.String()+crlf+via.authorization+crlf); err != nil {
		return err
	}
	response, err := readResponse(server)
	if err != nil {
		return fmt.Errorf("the proxy at %s gave no answer: %w", via.Target, err)
	}
	if response.status/100 != 2 {
		return fmt.Errorf("the proxy at %s refused %s with status %d", via.Target, t, response.status)
	}
	return nil
}
