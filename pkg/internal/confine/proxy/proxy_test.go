package proxy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

// pipeEnd is an in-memory Conn.
type pipeEnd struct {
	net.Conn // what it reads
	out      net.Conn
}

func (p pipeEnd) Write(b []byte) (int, error) { return p.out.Write(b) }
func (p pipeEnd) CloseWrite() error           { return p.out.Close() }
func (p pipeEnd) Close() error                { return errors.Join(p.Conn.Close(), p.out.Close()) }

func pipe() (near, far pipeEnd) {
	a, b := net.Pipe()
	c, d := net.Pipe()
	return pipeEnd{a, c}, pipeEnd{d, b}
}

// fakeNetwork opens no socket. Its one server answers each request with "ok".
type fakeNetwork struct {
	mu                     sync.Mutex
	looked, dialled, heard []string
	answer                 string // in place of "ok"
}

func (n *fakeNetwork) note(list *[]string, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	*list = append(*list, text)
}

func (n *fakeNetwork) Lookup(_ context.Context, name string) (addrs []netip.Addr, _ error) {
	n.note(&n.looked, name)
	label, _, _ := strings.Cut(name, ".")
	for text := range strings.FieldsSeq(map[string]string{
		"a": "192.0.2.1", "b": "192.0.2.2", "loop": "127.0.0.1", "mapped": "::ffff:127.0.0.1", "link": "169.254.7.7", "own": "192.0.2.99",
		"private": "10.0.0.1", "zero": "0.0.0.0", "nat": "64:ff9b::a00:1", "mixed": "127.0.0.1 192.0.2.1",
	}[label]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	if addrs == nil {
		return nil, errors.New("no such host")
	}
	return addrs, nil
}

func (*fakeNetwork) OwnAddresses() ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("192.0.2.99")}, nil
}

func (n *fakeNetwork) Dial(_ context.Context, to netip.AddrPort) (Conn, error) {
	n.note(&n.dialled, to.String())
	near, far := pipe()
	go func() {
		defer func() { _ = far.Close() }()
		var heard strings.Builder
		in := bufio.NewReader(io.TeeReader(far, &heard))
		if h, err := (peer{in: in}).lines().head(); err == nil {
			h.length, _ = h.bodyLength()
			for h.length == chunked && !strings.HasSuffix(heard.String(), "\r\n0\r\n\r\n") && err == nil {
				_, err = in.ReadByte()
			}
			n.note(&n.heard, heard.String())
			_, _ = io.WriteString(far, cmp.Or(n.answer, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"))
		}
	}()
	return near, nil
}

// converse sends input to a proxy, and returns all that it says. An entry with a "!" is denied.
func converse(t *testing.T, entries string, env map[string]string, input string) (string, *fakeNetwork, []policy.Denial) {
	t.Helper()
	p := policy.Policy{Network: policy.NetworkAllow}
	for text := range strings.FieldsSeq(entries) {
		if denied, ok := strings.CutPrefix(text, "!"); ok {
			p.DeniedDomains = append(p.DeniedDomains, denied)
		} else {
			p.AllowedDomains = append(p.AllowedDomains, text)
		}
	}
	rules, rulesErr := NewRules(p)
	upstreams, err := ReadUpstreams(func(name string) string { return env[name] })
	if err := errors.Join(rulesErr, err); err != nil {
		t.Fatal(err)
	}
	network, denials := new(fakeNetwork), []policy.Denial(nil)
	proxy := Proxy{Rules: rules, Upstreams: upstreams, Network: network, Refused: func(d policy.Denial) { denials = append(denials, d) }}
	output := talk(t, &proxy, input)
	return output, network, denials
}

func talk(t *testing.T, proxy *Proxy, input string) string {
	client, far := pipe()
	go func() {
		_, _ = io.WriteString(client, input)
		_ = client.CloseWrite()
	}()
	go func() {
		proxy.Handle(t.Context(), far)
		_ = far.Close()
	}()
	output, _ := io.ReadAll(client)
	return string(output)
}

func TestAddressRules(t *testing.T) {
	for _, c := range []struct{ entries, target, dialled, remedy string }{
		{"a.test", "A.Test.:443", "192.0.2.1:443", ""},
		{"a.test", "a.test:22", "", "--allow-domain a.test:22"},
		{"a.test:22", "a.test:443", "", "--allow-domain a.test:443"},
		{"a.test", "192.0.2.1:443", "", "--allow-domain 192.0.2.1:443"},
		{"*.a.test", "a.test:443", "", "--allow-domain a.test:443"},
		{"*.a.test", "b.xa.test:443", "", "--allow-domain b.xa.test:443"},
		{"*.test", "b.a.test:80", "192.0.2.2:80", ""},
		{"a.test:22 !A.test.", "a.test:22", "", "--deny-domain"},
		{"a.test !192.0.2.1", "a.test:443", "", "--deny-domain"},
		{"!192.0.2.1", "[::ffff:192.0.2.1]:9", "", "--deny-domain"},
		{"!b.test", "a.test:9", "192.0.2.1:9", ""},
		{"!b.test", "127.0.0.1:9", "", "--allow-domain 127.0.0.1:9"},
		{"!b.test", "[::1]:9", "", "--allow-domain '[::1]:9'"},
		{"loop.test", "loop.test:80", "", "--allow-domain 127.0.0.1:80"},
		{"loop.test 127.0.0.1:81", "loop.test:80", "", "--allow-domain 127.0.0.1:80"},
		{"loop.test 127.0.0.1", "loop.test:80", "127.0.0.1:80", ""},
		{"mapped.test", "mapped.test:80", "", "--allow-domain 127.0.0.1:80"},
		{"link.test", "link.test:80", "", "--allow-domain 169.254.7.7:80"},
		{"own.test", "own.test:80", "", "--allow-domain 192.0.2.99:80"},
		{"mixed.test", "mixed.test:80", "192.0.2.1:80", ""},
		{"private.test", "private.test:80", "10.0.0.1:80", ""},
		{"*.test", "private.test:80", "", "--allow-domain private.test:80"},
		{"*.test", "nat.test:80", "", "--allow-domain nat.test:80"},
		{"zero.test 0.0.0.0", "zero.test:80", "", "no flag"},
		{"127.0.0.1", "0x7f.1:80", "", ""},
		{"127.0.0.1", "2130706433:80", "", ""},
		{"127.0.0.1", "0177.0.0.1:80", "", ""},
		{"fe80::1", "[fe80::1%eth0]:80", "", ""},
	} {
		host, port, _ := net.SplitHostPort(c.target)
		number, _ := policy.ParsePort(port)
		for _, input := range []string{
			"CONNECT " + c.target + " HTTP/1.1\r\n\r\n",
			"GET http://" + c.target + "/ HTTP/1.1\r\n\r\n",
			"\x05\x01\x00\x05\x01\x00\x03" + string([]byte{byte(len(host))}) + host + string([]byte{byte(number >> 8), byte(number)}),
		} {
			output, network, denials := converse(t, c.entries, nil, input)
			if got := strings.Join(network.dialled, " "); got != c.dialled || len(network.looked) > 1 {
				t.Errorf("%s, %q: looked up %q and dialled %q, want %q", c.entries, input, network.looked, got, c.dialled)
			}
			if (len(denials) == 1) != (c.remedy != "") || len(denials) == 1 && !strings.Contains(denials[0].Remedy, c.remedy) {
				t.Errorf("%s, %q: want %q, got %v", c.entries, input, c.remedy, denials)
			}
			if input[0] != socksVersion && !strings.Contains(output, c.remedy) {
				t.Errorf("%s, %q: the client got %q", c.entries, input, output)
			}
		}
	}
}

func TestEachRequestIsChecked(t *testing.T) {
	output, network, _ := converse(t, "a.test", nil,
		"POST http://a.test/x HTTP/1.1\r\nTransfer-Encoding: chunked\r\nProxy-Authorization: x\r\n\r\n02;e\r\nhi\r\n0\r\n\r\nGET http://b.test/ HTTP/1.1\r\n\r\n")
	want := "POST /x HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n2\r\nhi\r\n0\r\n\r\n"
	if !strings.Contains(output, "okHTTP/1.1 403") || !slices.Equal(network.heard, []string{want}) || !slices.Equal(network.looked, []string{"a.test"}) {
		t.Errorf("the client got %q, the server %q and the resolver %q", output, network.heard, network.looked)
	}
}

func badRequests() []string {
	const get = "GET http://a.test/ HTTP/1.1\r\n"
	return []string{
		"GET / HTTP/1.1\r\nHost: a.test", "GET http://b.test@a.test/ HTTP/1.1", "GET https://a.test/ HTTP/1.1", "TRACE http://a.test/ HTTP/1.1",
		"CONNECT a.test HTTP/1.1", get + "Host: b.test", get + "Host: a.test:81", get + "Host : b.test", get + "A: b\r\n folded", get + "A: b\nHost: b.test",
		get + "Content-Length: +1", get + "Content-Length: 1\r\nTransfer-Encoding: chunked", get + "Transfer-Encoding: gzip",
	}
}

func TestBadRequestsReachNothing(t *testing.T) {
	const get = "GET http://a.test/ HTTP/1.1"
	for _, input := range append(badRequests(), get+"\r\nA: "+strings.Repeat("x", maxHead), get+strings.Repeat("\r\nA: b", maxFields+1)) {
		if output, network, _ := converse(t, "a.test", nil, input+"\r\n\r\n"); !strings.HasPrefix(output, "HTTP/1.1 400") || network.looked != nil {
			t.Errorf("%.80q got %q", input, output)
		}
	}
}

func TestUpstream(t *testing.T) {
	env := map[string]string{"ALL_PROXY": "http://u:p%40@b.test:3128", "no_proxy": "x, .direct.test"}
	const password = "Proxy-Authorization: Basic dTpwQA==\r\n"
	for input, want := range map[string][2]string{
		"CONNECT a.test:443":        {"192.0.2.2:3128", "CONNECT a.test:443 HTTP/1.1\r\nHost: a.test:443\r\n" + password + "\r\n"},
		"GET http://unknown.test":   {"192.0.2.2:3128", "GET http://unknown.test/ HTTP/1.1\r\nHost: unknown.test\r\n" + password + "Connection: close\r\n\r\n"},
		"GET http://a.direct.test/": {"192.0.2.1:80", "GET / HTTP/1.1\r\nHost: a.direct.test\r\nConnection: close\r\n\r\n"},
		"GET http://private.test/":  {},
	} {
		_, network, _ := converse(t, "*.test", env, input+" HTTP/1.1\r\n\r\n")
		if got := [2]string{strings.Join(network.dialled, ""), strings.Join(network.heard, "")}; got != want {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
	if _, err := parseUpstream("HTTPS_PROXY", "socks5://u:hunter2@b.test"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestASecretGoesThroughAnUpstreamThatEndsItsLinesLoosely(t *testing.T) {
	upstreams, _ := ReadUpstreams(func(name string) string { return map[string]string{"HTTPS_PROXY": "http://b.test:3128"}[name] })
	p := Proxy{Rules: Rules{open: true}, Upstreams: upstreams, Network: &fakeNetwork{answer: "HTTP/1.0 200 OK\n\nhello"}}
	conn, err := p.dialThrough(t.Context(), domain.Target{Name: "a.test", Port: 443})
	if conn == nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got, _ := io.ReadAll(conn); string(got) != "hello" {
		t.Errorf("got %q", got)
	}
}

func TestASOCKSProxyBesideAValidOneIsPassedOver(t *testing.T) {
	for _, valid := range []string{"HTTPS_PROXY", "http_proxy"} {
		for _, input := range []string{"CONNECT a.test:443", "GET http://a.test/"} {
			_, network, _ := converse(t, "a.test", map[string]string{"ALL_PROXY": "socks5://b.test:1080", valid: "http://b.test:3128"}, input+" HTTP/1.1\r\n\r\n")
			if !slices.Equal(network.dialled, []string{"192.0.2.2:3128"}) {
				t.Errorf("%s, %s: dialled %q", valid, input, network.dialled)
			}
		}
	}
	if _, err := ReadUpstreams(func(name string) string { return map[string]string{"ALL_PROXY": "socks5://b.test"}[name] }); err == nil {
		t.Error("alone, it must not be gone round")
	}
}

func TestPassword(t *testing.T) {
	const socksRequest = "\x05\x01\x00\x03\x06a.test\x00\x50"
	for input, admitted := range map[string]bool{
		"GET http://a.test/ HTTP/1.1\r\nProxy-Authorization: basic dTpwQA==\r\n\r\n": true,
		"CONNECT a.test:80 HTTP/1.1\r\nProxy-Authorization: Basic dTpwQA==\r\n\r\n":  true,
		"\x05\x02\x00\x02\x01\x01u\x02p@" + socksRequest:                             true,
		"GET http://a.test/ HTTP/1.1\r\n\r\n":                                        false,
		"CONNECT a.test:80 HTTP/1.1\r\nProxy-Authorization: Basic dTpwcA==\r\n\r\n":  false,
		"CONNECT a.test:80 HTTP/1.1\r\nProxy-Authorization: Basic dTo=\r\n\r\n":      false,
		"\x05\x01\x00" + socksRequest:                                                false,
		"\x05\x01\x02\x01\x01u\x01p" + socksRequest:                                  false,
	} {
		network := new(fakeNetwork)
		output := talk(t, &Proxy{Rules: Rules{open: true}, Network: network, Password: "p@"}, input)
		if (network.looked != nil) != admitted || strings.Contains(strings.Join(network.heard, ""), "dTp") {
			t.Errorf("%q got %q, and the server %q", input, output, network.heard)
		}
	}
}

func FuzzClient(f *testing.F) {
	for _, seed := range append(badRequests(), "GET http://a.test/ HTTP/1.1", "\x05\x01\x00\x05\x01\x00\x03\x06a.test\x00\x50") {
		f.Add(seed + "\r\n\r\n")
	}
	f.Fuzz(func(t *testing.T, input string) {
		_, network, _ := converse(t, "a.test:80", nil, input)
		if slices.ContainsFunc(network.looked, func(name string) bool { return name != "a.test" }) ||
			slices.ContainsFunc(network.dialled, func(to string) bool { return to != "192.0.2.1:80" }) {
			t.Errorf("looked up %q and dialled %q", network.looked, network.dialled)
		}
	})
}

func FuzzTargetHasOneSpelling(f *testing.F) {
	for _, seed := range []string{"A.b.:1", "[::ffff:192.0.2.1]", "0x7f.1", "[fe80::1%a]:1", "192.0.2.1."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := domain.ParseTarget(text, 80); err == nil {
			if again, err := domain.ParseTarget(first.String(), 0); err != nil || again != first || !domain.MadeOf(first.String(), ".-_:[]") {
				t.Errorf("%q is %s, which is %s (%v)", text, first, again, err)
			}
		}
	})
}
