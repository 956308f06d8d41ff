package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

// The bounds of a secret's value, in bytes. A shorter one would be found by chance in responses.
const (
	minSecret = 8
	maxSecret = 16 << 10
)

// Interceptor puts secrets into the requests for their hosts.
type Interceptor interface {
	// Serve answers a client that takes conn to lead to t, until either has finished.
	Serve(ctx context.Context, conn net.Conn, t domain.Target)
	// Mask replaces each secret in text with its stand-in.
	Mask(text string) string
	// HasStandIn reports whether text holds one.
	HasStandIn(text string) bool
	// Setup is what commands need: NAME=VALUE entries, and the content of files by their paths.
	Setup() (env []string, files map[string]string)
}

// Binding lets requests for one host and port use a secret.
type Binding struct {
	Variable, Value string
	Target          domain.Target
}

// Outside is what an [Interceptor] needs of the proxy.
type Outside struct {
	// Dial connects to t under the rules, through the upstream proxy if there is one.
	Dial    func(ctx context.Context, t domain.Target) (net.Conn, error)
	Refused func(policy.Denial)
	// Used is called before a secret is sent.
	Used func(variable string, t domain.Target)
}

// NewInterceptor is nil until zuno/pkg/sandbox/secrets sets it. That
// keeps TLS out of the helpers.
var NewInterceptor func([]Binding, Outside) (Interceptor, error)

// parseSecrets reads the secrets of p, with a port as it was given.
func parseSecrets(p policy.Policy) (secrets []domain.Secret, _ error) {
	for _, text := range p.Secrets {
		s, err := domain.ParseSecret(text)
		if err != nil {
			return nil, policy.Errorf(policy.InvalidPolicy, "a secret is not NAME@HOST: %v", err).Hint(domain.SecretHint)
		}
		secrets = append(secrets, s)
	}
	return secrets, nil
}

// allowSecrets allows the hosts of p's secrets.
func (r *Rules) allowSecrets(p policy.Policy) error {
	secrets, err := parseSecrets(p)
	for _, s := range secrets {
		if !r.denies(s.Target) {
			r.allowed = append(slices.Clip(r.allowed), domain.Entry{Target: s.Target}, domain.Entry{Target: Canonical(s.Target)})
		}
	}
	return err
}

// Canonical spells localhost as 127.0.0.1, since one relay serves both.
func Canonical(t domain.Target) domain.Target {
	if t.IsLocalhost() {
		return domain.Target{Addr: Loopback(), Port: t.Port}
	}
	return t
}

// secrets are a proxy's interceptor, and the targets that it serves. The zero value serves none.
type secrets struct {
	Interceptor
	targets []domain.Target
	// telling guards each log's secrets.
	telling sync.Mutex
}

func (s *secrets) covers(t domain.Target) bool { return slices.Contains(s.targets, Canonical(t)) }

// LoadSecrets takes the values of p's secrets from this process's environment. It
// returns nil if there is nothing to intercept. Call it before Start.
func (g *Gateway) LoadSecrets(p policy.Policy) (Interceptor, error) {
	parsed, err := parseSecrets(p)
	if len(parsed) == 0 || g.proxy == nil {
		return nil, err
	}
	if NewInterceptor == nil {
		return nil, policy.Errorf(policy.UnsupportedPolicy, "this program has not enabled secrets").
			Hint("call Enable of zuno/pkg/sandbox/secrets first")
	}
	var bindings []Binding
	s := &g.proxy.secrets
	for _, secret := range parsed {
		b := bind(secret)
		if err := b.check(); err != nil {
			return nil, err
		}
		if secret.Port, bindings = b.Target.Port, append(bindings, b); !g.proxy.Rules.denies(secret.Target) {
			s.targets = append(s.targets, b.Target)
		}
	}
	s.Interceptor, err = NewInterceptor(bindings, Outside{Dial: g.proxy.dialThrough, Refused: g.refused, Used: g.secretUsed})
	return s.Interceptor, err
}

// CheckSecrets returns why this process could not give p's secrets their values, or nil.
func CheckSecrets(p policy.Policy) error {
	parsed, err := parseSecrets(p)
	for _, secret := range parsed {
		err = cmp.Or(err, bind(secret).check())
	}
	return err
}

func bind(secret domain.Secret) Binding {
	secret.Port = cmp.Or(secret.Port, 443)
	return Binding{Variable: secret.Variable, Value: strings.TrimSpace(os.Getenv(secret.Variable)), Target: Canonical(secret.Target)}
}

func (b Binding) check() error {
	switch isControl := func(r rune) bool { return r < ' ' || r == 0x7f }; {
	case b.Value == "":
		return policy.Errorf(policy.InvalidPolicy, "the secret %s is not set in Zuno's environment, or is empty", b.Variable).
			Hint("export %s, or leave it out of --secret and sandbox.secrets", b.Variable)
	case len(b.Value) < minSecret || len(b.Value) > maxSecret || strings.ContainsFunc(b.Value, isControl):
		return policy.Errorf(policy.InvalidPolicy, "the secret %s is not one line of %d to %d bytes", b.Variable, minSecret, maxSecret).
			Hint("check its value; to hand it to the command instead, use --pass-env %s --allow-domain %s", b.Variable, b.Target)
	}
	return nil
}

// dialThrough is [Outside.Dial].
func (p *Proxy) dialThrough(ctx context.Context, t domain.Target) (net.Conn, error) {
	conn, via, err := p.dialTarget(ctx, Canonical(t), p.Upstreams.tunnel)
	if err != nil || via == nil {
		return conn, err
	}
	server := newServer(conn)
	if err := via.connect(server, t); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return readAhead{server}, conn.SetDeadline(time.Time{})
}

// dialPlain connects for one plain HTTP request. Only on loopback does that get a secret.
func (p *Proxy) dialPlain(ctx context.Context, r request) (Conn, *upstream, error) {
	if t := Canonical(r.target); p.intercepts(r.target) && t.Addr.IsLoopback() {
		near, far := net.Pipe()
		go p.secrets.Serve(ctx, far, t)
		return wholePipe{near}, nil, nil
	}
	sameHost := domain.Entry{Target: r.target}.HasHost
	if !r.target.Addr.IsLoopback() && slices.ContainsFunc(p.secrets.targets, sameHost) && p.secrets.HasStandIn(r.path+crlf+r.endToEnd()) {
		p.Refused(PlainHTTPDenial(r.target))
	}
	return p.dialTarget(ctx, r.target, p.Upstreams.plain)
}

// PlainHTTPDenial explains a request that went to t with the stand-in still in it.
func PlainHTTPDenial(t domain.Target) policy.Denial {
	return policy.Denial{Operation: "send a secret to", Target: "http://" + t.String(), Remedy: "plain HTTP gets one only on loopback; use https://"}
}

// intercepts leaves a target that the rules forbid to be refused as any other is.
func (p *Proxy) intercepts(t domain.Target) bool { return p.secrets.covers(t) && !p.Rules.denies(t) }

// relayTo serves a port of the sandbox that leads to the host's.
func (g *Gateway) relayTo(m policy.PortMap, plain func(context.Context, Conn)) func(context.Context, Conn) {
	t := domain.Target{Addr: Loopback(), Port: m.Host}
	if g.proxy == nil || m.Host != m.Sandbox || !g.proxy.intercepts(t) {
		return plain
	}
	return func(ctx context.Context, conn Conn) { g.proxy.secrets.Serve(ctx, conn, t) }
}

// readAhead reads a peer from where its reader has got to.
type readAhead struct{ peer }

func (r readAhead) Read(into []byte) (int, error) { return r.in.Read(into) }

// wholePipe has no half to close alone.
type wholePipe struct{ net.Conn }

func (p wholePipe) CloseWrite() error { return p.Close() }

// secretUsed tells each command that is running, once, that a secret goes to t.
// Other requests wait until the first use is on record.
func (g *Gateway) secretUsed(variable string, t domain.Target) {
	g.mu.Lock()
	logs := g.audience()
	g.mu.Unlock()
	g.proxy.secrets.telling.Lock()
	defer g.proxy.secrets.telling.Unlock()
	use := domain.Secret{Variable: variable, Target: t}
	for _, log := range logs {
		if log.onSecret != nil && !slices.Contains(log.secrets, use) {
			log.secrets = append(log.secrets, use)
			log.onSecret(variable, t.String())
		}
	}
}
