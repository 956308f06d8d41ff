package proxy

import (
	"strings"
	"testing"

	zunoproxy "zuno/pkg/internal/confine/proxy"
	"zuno/pkg/policy"
	h "zuno/pkg/tests/internal/harness"
)

// This is the proxy as macOS has it, with clients that are not confined.
func TestOnTheHostsLoopbackTheProxyWantsItsPassword(t *testing.T) {
	w := h.NewWorld(t, h.OrdinaryUser())
	address := serveOnIPv6Loopback(t)
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToUpper(name), "")
	}
	gateway, err := zunoproxy.NewGateway(policy.Policy{AllowedDomains: []string{address}})
	w.Must(err)
	w.Must(gateway.ServeOnHost("sesame"))
	defer gateway.Stop()
	right := gateway.ProxyURL()
	for url, admitted := range map[string]bool{right: true, strings.Replace(right, "sesame", "sesamf", 1): false, strings.Replace(right, "zuno:sesame@", "", 1): false} {
		for _, way := range []string{"-x " + url, "-p -x " + url, "-x " + strings.Replace(url, "http", "socks5h", 1)} {
			result := w.Run("sh", "-c", "curl -gfsS "+way+" 'http://"+address+"'")
			if (result.Stdout == "hello") != admitted {
				t.Errorf("%s", result)
			}
		}
	}
}
