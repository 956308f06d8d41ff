package tools

import (
	"strings"
	"testing"

	"zuno/pkg/policy"
)

func TestTheModelIsToldTheRealNetwork(t *testing.T) {
	hosts, ports := []string{"a.test"}, []policy.PortMap{{Host: 8080, Sandbox: 3000}}
	for _, c := range []struct {
		policy    policy.Policy
		want      string
		networked bool
	}{
		{policy.Policy{DeniedDomains: hosts}, "It has no network.", false},
		{policy.Policy{Network: policy.NetworkAllow}, "the host's network.", true},
		{policy.Policy{AllowedDomains: hosts}, "reaches only a.test (ports 80 and 443, unless one is given).", true},
		{policy.Policy{Network: policy.NetworkAllow, DeniedDomains: hosts}, "only through the proxy in HTTPS_PROXY. The proxy refuses a.test.", true},
		{policy.Policy{HostPorts: ports}, "127.0.0.1:3000 leads to the host's port 8080.", true},
		{policy.Policy{PublishPorts: ports}, "its port 3000 at 127.0.0.1:8080.", false},
		{policy.Policy{AllowedSockets: []string{"/run/db"}}, "Unix sockets /run/db.", true},
	} {
		if got := describeNetwork(c.policy); !strings.HasSuffix(got, c.want) || isNetworked(c.policy) != c.networked {
			t.Errorf("got %q and %v, want %q and %v", got, isNetworked(c.policy), c.want, c.networked)
		}
	}
}

func TestTheModelIsToldOfEachGrant(t *testing.T) {
	p := policy.Policy{
		WritableRoots: []string{"/out"}, ProtectedPaths: []string{"vendor"}, HiddenPaths: []string{"keys"}, Devices: []string{"/dev/kvm"},
		AllowedDomains: []string{"*.a.test"}, DeniedDomains: []string{"b.a.test"}, PassEnv: []string{"NPM_*"}, Limits: policy.Limits{Memory: 2 << 30},
	}
	text := describeShell(p, "/work", describeFiles(p, "/work"))
	for _, grant := range p.Grants() {
		if strings.Count(text, grant.Values[0]) != 1 {
			t.Errorf("%s is not named once in %q", grant.Name, text)
		}
	}
}
