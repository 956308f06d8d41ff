package secrets

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// value has no known shape, and its variable has an innocent name, so only --secret protects it.
const value = "Vq7mRx2Lp9Tz4Kb8Nc3Wd6Hf1Js5Gy0A"

// fetchArgument has this program act as a Go client, in place of testing.
const fetchArgument = "fetch"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == fetchArgument {
		response, err := http.Get(os.Args[2])
		if err != nil || response.ProtoMajor != 2 {
			log.Fatal(response, err)
		}
		_ = response.Body.Close()
		return
	}
	os.Exit(h.Main(m))
}

// site is a server on the host, which answers with the request that it got.
type site struct {
	port string
	mu   sync.Mutex
	seen []string
}

// newSite serves plain HTTP if certificate is nil. next, if set, answers in place of the echo.
func newSite(w *h.World, certificate *tls.Certificate, next http.Handler) *site {
	s := new(site)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		head, _ := httputil.DumpRequest(r, false)
		s.mu.Lock()
		s.seen = append(s.seen, string(head)+password)
		s.mu.Unlock()
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(out, r, to+"?key="+r.Header.Get("X-Key"), http.StatusFound)
		} else if next != nil {
			next.ServeHTTP(out, r)
		} else {
			_, _ = out.Write(head)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if certificate == nil {
		server.Start()
	} else {
		server.EnableHTTP2, server.TLS = true, &tls.Config{Certificates: []tls.Certificate{*certificate}, NextProtos: []string{"h2", "http/1.1"}}
		server.StartTLS()
	}
	w.T.Cleanup(server.Close)
	_, s.port, _ = net.SplitHostPort(server.Listener.Addr().String())
	return s
}

// counts says how many requests came, and how many of them had the value.
func (s *site) counts() (requests, withValue int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	without := slices.DeleteFunc(slices.Clone(s.seen), func(head string) bool { return strings.Contains(head, value) })
	return len(s.seen), len(s.seen) - len(without)
}

func (s *site) want(w *h.World, requests, withValue int) {
	w.T.Helper()
	if all, with := s.counts(); all != requests || with != withValue {
		w.T.Errorf("want %d requests, %d with the value, got %d and %d: %q", requests, withValue, all, with, s.seen)
	}
}

func selfSigned(w *h.World, names ...string) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.Must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, DNSNames: names, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	w.Must(err)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

// prepare gives Zuno the secret, and returns a certificate that the host trusts.
func prepare(w *h.World) *tls.Certificate {
	certificate := selfSigned(w, "localhost", "api.test", "other.test")
	w.Write("$OUTSIDE/roots.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	w.Env["SSL_CERT_FILE"], w.Env["THING"] = w.Path("$OUTSIDE/roots.pem"), value
	return certificate
}

// useUpstream puts the host behind a proxy that leads each HOST:PORT to a site, and nowhere else.
func useUpstream(w *h.World, sites map[string]*site) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		to := sites[r.Host]
		if r.Method != http.MethodConnect {
			to = sites[r.Host+":80"]
		}
		if to == nil || r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
			out.WriteHeader(http.StatusForbidden)
			return
		}
		if r.Method != http.MethodConnect {
			httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + to.port}).ServeHTTP(out, r)
			return
		}
		far, err := net.Dial("tcp", "127.0.0.1:"+to.port)
		if err != nil {
			w.T.Error(err)
			return
		}
		near, _, _ := http.NewResponseController(out).Hijack()
		_, _ = fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(far, near)
			_ = far.Close()
		}()
		_, _ = io.Copy(near, far)
		_ = near.Close()
	}))
	w.T.Cleanup(server.Close)
	w.Env["ALL_PROXY"] = "http://me:pw@" + server.Listener.Addr().String()
}

func command(flags, script string) []string {
	return slices.Concat([]string{"zuno", "run"}, strings.Fields(flags), []string{"--", "bash", "-ec", script})
}

func run(w *h.World, flags, script string) h.Result {
	w.T.Helper()
	return withoutValue(w, w.Run(command(flags, script)...))
}

// runWithHosts has these names lead to 127.0.0.1, and no other resolve.
func runWithHosts(w *h.World, names, flags, script string) h.Result {
	w.T.Helper()
	w.Write("$OUTSIDE/hosts", "127.0.0.1 localhost "+names+"\n")
	w.Write("$OUTSIDE/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
	const setUp = `mount --bind "$OUTSIDE/hosts" /etc/hosts; mount --bind "$OUTSIDE/nsswitch.conf" /etc/nsswitch.conf`
	return withoutValue(w, w.Start(w.CommandOnHost(setUp, command(flags, script)...)).Wait())
}

func withoutValue(w *h.World, result h.Result) h.Result {
	w.T.Helper()
	if strings.Contains(result.Stdout+result.Stderr, value) {
		w.T.Errorf("the value is in the output of %s", result)
	}
	return result
}
