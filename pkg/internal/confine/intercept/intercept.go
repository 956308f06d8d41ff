// Package intercept lets a command use a credential that it never holds. The command
// has a stand-in. For the credential's host alone, this package ends the command's
// TLS, swaps the value into each request, and swaps it out of each response.
//
// A connection is tied to one host and port, which the proxy has judged. Nothing that
// the client says afterwards, such as its SNI or a Host field, chooses where it leads.
package intercept

import (
	"crypto/rand"
	"crypto/x509"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"

	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/text/domain"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// credential is a secret and what commands have in its place.
type credential struct{ variable, value, standIn string }

// Interceptor serves one sandbox.
type Interceptor struct {
	outside proxy.Outside
	// all turns each value into its stand-in.
	all       swaps
	hosts     map[domain.Target]func() (*host, error)
	authority *authority
	roots     func() *x509.CertPool
	env       []string
	files     map[string]string
}

// New makes the stand-ins and the authority. The rest waits for a host's first connection.
func New(bindings []proxy.Binding, outside proxy.Outside) (proxy.Interceptor, error) {
	in := &Interceptor{outside: outside, hosts: map[domain.Target]func() (*host, error){}}
	var seed [32]byte
	_, _ = rand.Read(seed[:]) // it never fails
	pick := mathrand.New(mathrand.NewChaCha8(seed)).IntN
	standIns, byTarget := map[string]string{}, map[domain.Target][]credential{}
	var targets []domain.Target
	for _, b := range bindings {
		if standIns[b.Value] == "" {
			standIns[b.Value] = secret.StandIn(b.Value, pick)
			in.all = in.all.with(b.Value, standIns[b.Value])
		}
		if c := (credential{b.Variable, b.Value, standIns[b.Value]}); !slices.Contains(byTarget[b.Target], c) {
			byTarget[b.Target], targets = append(byTarget[b.Target], c), append(targets, b.Target)
			in.env = append(in.env, c.variable+"="+c.standIn)
		}
	}
	for t, credentials := range byTarget {
		in.hosts[t] = sync.OnceValues(func() (*host, error) { return in.newHost(t, credentials) })
	}
	var err error
	if in.authority, err = newAuthority(targets); err != nil {
		return nil, policy.Errorf(policy.InvalidPolicy, "cannot make a certificate for the secrets' hosts: %w", err).Hint(domain.SecretHint)
	}
	trust := readTrust(in.authority.pem)
	in.env, in.files, in.roots = append(in.env, trust.env...), trust.files, sync.OnceValue(trust.pool)
	return in, nil
}

// Mask implements [proxy.Interceptor].
func (in *Interceptor) Mask(text string) string { return in.all.apply(text) }

// HasStandIn implements [proxy.Interceptor].
func (in *Interceptor) HasStandIn(text string) bool {
	return slices.ContainsFunc(in.all, func(s swap) bool { return strings.Contains(text, string(s.to)) })
}

// Setup implements [proxy.Interceptor].
func (in *Interceptor) Setup() (env []string, files map[string]string) { return in.env, in.files }
