package explain

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

func TestEndpoints(t *testing.T) {
	for text, want := range map[string]string{
		`urlopen('https://u:p@A.example/x?y=http://b')`:  "[a.example]",
		"echo > /dev/tcp/db.example/5432":                "[db.example:5432]",
		"Get \"http://localhost/\": dial 127.0.0.1:81: ": "[localhost:80 127.0.0.1:81]",
		"http://$(reboot)/ http://a:99999 main.go:12":    "[]",
	} {
		if got := fmt.Sprint(endpoints(wordsOf(text))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestHintsKnowWhatIsGranted(t *testing.T) {
	hosts, ports := []string{"a.test"}, []policy.PortMap{{Host: 5000, Sandbox: 5000}}
	proxied := policy.Policy{AllowedDomains: hosts}
	for _, c := range []struct {
		failure    Failure
		kind       wire.RefusalKind
		word, want string
	}{
		{Failure{}, wire.RefusedSocket, "https://a.test", "allow it with --allow-domain a.test"},
		{Failure{Policy: proxied}, wire.RefusedRoute, "https://a.test", "that host is allowed, but " + useProxy},
		{Failure{Policy: proxied}, wire.RefusedRoute, "ssh://a.test:22", useProxy + ", and allow it with --allow-domain a.test:22"},
		{Failure{Policy: proxied}, wire.RefusedRoute, "nothing", useProxy},
		{Failure{Policy: proxied, ByProxy: make([]policy.Denial, 1)}, wire.RefusedRoute, "https://b.test", ""},
		{
			Failure{Policy: policy.Policy{DeniedDomains: hosts}}, wire.RefusedSocket, "https://a.test",
			"a.test is denied by --deny-domain or sandbox.deniedDomains, which no flag overrides",
		},
		{Failure{Policy: policy.Policy{PublishPorts: ports}}, wire.RefusedConnection, "localhost:5000", ""},
		{Failure{Policy: policy.Policy{HostPorts: ports}}, wire.RefusedConnection, "localhost:5001", "reach the host's server with --host-port 5001"},
	} {
		c.failure.Start, c.failure.Refusals = &wire.Start{Args: []string{"get", c.word}}, []wire.Refusal{{Kind: c.kind}}
		var got strings.Builder
		for _, denial := range c.failure.Denials() {
			got.WriteString(denial.Remedy)
		}
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", c.word, &got, c.want)
		}
	}
}

func TestSuspects(t *testing.T) {
	for line, want := range map[string]string{
		"OSError: [Errno 30] Read-only file system: '/a/b c'":   "/a/b c",
		"Error: EROFS: read-only file system, open '/a/b'":      "/a/b",
		"open /a/b: read-only file system":                      "/a/b",
		"sh: 1: cannot create ../b: Read-only file system":      "../b",
		"mkdir: cannot create directory ‘/a’: Read-only file s": "/a",
	} {
		if got := suspects(line, true); !slices.Contains(got[:min(len(got), 1)], want) {
			t.Errorf("%s: got %q, want %s first", line, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("a: '/b' \"http://c:1/\" /dev/tcp/d/2 ‘")
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range endpoints(wordsOf(text)) {
			if strings.Trim(e.String(), "abcdefghijklmnopqrstuvwxyz0123456789.-:") != "" {
				t.Errorf("%q is not safe to paste", e)
			}
		}
		if slices.Contains(suspects(text, true), "") {
			t.Error("an empty path")
		}
	})
}
