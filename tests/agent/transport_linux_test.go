package agent

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	g "zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

// behindTLS makes the world's model a gateway that speaks HTTP/2 over TLS, with its certificate in
// $OUTSIDE/ca.pem. Its host is 0.0.0.0, which reaches this machine and, unlike 127.0.0.1, is not
// exempt from proxies.
func behindTLS(w *h.World, replies ...g.Reply) (gateway *g.Gateway, listener net.Addr) {
	gateway = g.Start(w.T, replies...)
	plain, err := url.Parse(strings.TrimSuffix(gateway.URL, "/v1"))
	w.Must(err)
	public, private, err := ed25519.GenerateKey(nil)
	w.Must(err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4zero}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	w.Must(err)
	w.Write("$OUTSIDE/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))

	relay := httputil.NewSingleHostReverseProxy(plain)
	front := httptest.NewUnstartedServer(relay)
	relay.ErrorLog, front.Config.ErrorLog = log.New(io.Discard, "", 0), log.New(io.Discard, "", 0)
	front.EnableHTTP2, front.TLS = true, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	front.StartTLS()
	w.T.Cleanup(front.Close)
	w.Write(globalFile, strings.Replace(gateway.Config(g.Responses), plain.String(), strings.Replace(front.URL, "127.0.0.1", "0.0.0.0", 1), 1))
	return gateway, front.Listener.Addr()
}

func TestTLSNeedsATrustedCertificate(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway, _ := behindTLS(w, g.Calls(count("a")), g.Says("done"))
		refused := turn(w).WantCode(1)
		h.WantIn(w.T, refused.Stderr, "provider_unreachable", "SSL_CERT_FILE")
		h.WantNotIn(w.T, refused.Stderr, "retry")
		wantEqual(w, "requests", len(gateway.Requests()), 0)

		w.Env["SSL_CERT_FILE"] = w.Path("$OUTSIDE/ca.pem")
		wantEqual(w, "stdout", turn(w).WantCode(0).Stdout, "done\n")
		wantEqual(w, "header", last(w, gateway).Header.Get("Authorization"), "Bearer "+g.Key)
		wantEqual(w, "ran", w.Read("ran"), "a\n")
	})
}

func TestHTTPSProxyCarriesTheTurnAndSeesNoKey(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		_, listener := behindTLS(w, g.Says("by proxy"), g.Says("direct"))
		var tunnels atomic.Int32
		proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodConnect || r.Header.Get("Authorization") != "" {
				t.Errorf("the proxy got %s with %v", r.Method, r.Header)
			}
			if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:right-word")) {
				reply.WriteHeader(http.StatusProxyAuthRequired)
				return
			}
			tunnels.Add(1)
			if err := tunnel(reply, listener); err != nil {
				t.Error(err)
			}
		}))
		t.Cleanup(proxy.Close)
		address := proxy.Listener.Addr().String()
		w.Env["SSL_CERT_FILE"], w.Env["HTTPS_PROXY"] = w.Path("$OUTSIDE/ca.pem"), "http://me:right-word@"+address
		w.Env["ZUNO_CONFIG_CONTENT"] = `{"provider": {"test": {"retry": {"max_attempts": 1}}}}`
		turn(w).Want(0, "by proxy\n")

		w.Env["HTTPS_PROXY"] = "http://me:wrong-word@" + address
		refused := turn(w).WantCode(1)
		h.WantIn(w.T, refused.Stderr, "Proxy Authentication Required", address, "HTTPS_PROXY")
		h.WantNotIn(w.T, refused.Stderr, "wrong-word")

		w.Env["NO_PROXY"] = "0.0.0.0"
		turn(w).Want(0, "direct\n")
		wantEqual(w, "tunnels", tunnels.Load(), 1)
	})
}

// tunnel answers a CONNECT, and joins its client to target.
func tunnel(reply http.ResponseWriter, target net.Addr) error {
	far, err := net.Dial(target.Network(), target.String())
	if err != nil {
		return err
	}
	defer far.Close()
	near, _, err := http.NewResponseController(reply).Hijack()
	if err != nil {
		return err
	}
	defer near.Close()
	_, err = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(near, far) }() // either end may hang up
	_, _ = io.Copy(far, near)
	return err
}
