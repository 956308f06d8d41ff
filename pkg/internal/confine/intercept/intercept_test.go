package intercept

import (
	"bufio"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/http/httputil"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

// value has characters that URLs and JSON escape.
const value = "k3Y/with+odd=Characters&0123456789"

// rig is a client, an interceptor for example.com:443, and a server.
type rig struct {
	*testing.T
	standIn   string
	transport *http.Transport
	hits      atomic.Int64
}

// newRig has every connection of the client lead to the interceptor, as one that was made for its host does.
func newRig(t *testing.T, http2 bool, handle http.HandlerFunc) *rig {
	r := &rig{T: t}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.hits.Add(1)
		handle(w, request)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	r.must(os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	t.Setenv("CURL_CA_BUNDLE", roots)

	target := domain.Target{Name: "example.com", Port: 443}
	in, err := New([]proxy.Binding{{Variable: "KEY", Value: value, Target: target}}, proxy.Outside{
		Dial: func(context.Context, domain.Target) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		},
		Refused: func(d policy.Denial) { t.Error(d) },
		Used:    func(string, domain.Target) {},
	})
	r.must(err)
	r.standIn = in.Mask(value)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	t.Cleanup(func() { _ = listener.Close() })
	go proxy.Serve(t.Context(), listener, func(ctx context.Context, conn proxy.Conn) { in.Serve(ctx, conn, target) })
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(in.(*Interceptor).authority.pem))
	r.transport = &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", listener.Addr().String())
		},
		TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: http2, DisableCompression: true,
	}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) request(address, body string) *http.Request {
	ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second)
	r.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	r.must(err)
	request.Header.Set("X-Key", r.standIn)
	return request
}

func (r *rig) begin(request *http.Request) *http.Response {
	r.Helper()
	response, err := r.transport.RoundTrip(request)
	r.must(err)
	r.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// do returns all of the response, with its header and trailer.
func (r *rig) do(request *http.Request) string {
	r.Helper()
	response := r.begin(request)
	body, err := io.ReadAll(response.Body)
	r.must(err)
	return fmt.Sprint(response.Status, response.Header, response.Trailer, string(body))
}

func eachProtocol(t *testing.T, test func(t *testing.T, http2 bool)) {
	t.Run("HTTP1", func(t *testing.T) { test(t, false) })
	t.Run("HTTP2", func(t *testing.T) { test(t, true) })
}

func TestTheValueGoesInHeadersAndTheQueryOnly(t *testing.T) {
	eachProtocol(t, func(t *testing.T, http2 bool) {
		seen := make(chan string, 1)
		r := newRig(t, http2, func(_ http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			body, _ := io.ReadAll(r.Body)
			_, rest, _ := strings.Cut(r.URL.RawQuery, "&")
			seen <- fmt.Sprintln(r.ProtoMajor == 2, r.Header.Get("X-Key"), user, password, r.URL.Query().Get("key"), rest, r.URL.Path, string(body), r.Header["X-Forwarded-For"])
		})
		request := r.request("https://example.com/"+r.standIn+"?key="+url.QueryEscape(r.standIn)+"&a;b=%7e", r.standIn)
		request.SetBasicAuth("me", r.standIn)
		response := r.begin(request)
		if got, want := <-seen, fmt.Sprintln(http2, value, "me", value, value, "a;b=%7e", "/"+r.standIn, r.standIn, "[]"); got != want || (response.ProtoMajor == 2) != http2 {
			t.Errorf("over %s the server saw %q, want %q", response.Proto, got, want)
		}
	})
}

func TestAnEchoComesBackAsTheStandIn(t *testing.T) {
	plain := func(text string) string { return text }
	inBody := func(spell func(string) string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, "<"+spell(r.Header.Get("X-Key"))+">")
		}
	}
	compressed := func(encoding string, compress func(io.Writer) io.WriteCloser) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			out := compress(w)
			_, _ = io.WriteString(out, strings.Repeat(r.Header.Get("X-Key"), 5000))
			_ = out.Close()
		}
	}
	inJSON := func(text string) string {
		quoted, _ := json.Marshal(text)
		return strings.ReplaceAll(string(quoted), "/", `\/`)
	}
	inBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	basic := func(text string) string { return inBase64("me:" + text + "!") }
	for name, c := range map[string]struct {
		handle http.HandlerFunc
		spell  func(string) string
	}{
		"body":            {inBody(plain), plain},
		"percent-encoded": {inBody(url.QueryEscape), url.QueryEscape},
		"base64":          {inBody(inBase64), inBase64},
		"JSON":            {inBody(inJSON), inJSON},
		"Basic":           {func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Authorization")) }, basic},
		"gzip":            {compressed("gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }), plain},
		"deflate":         {compressed("deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }), plain},
		"redirect": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://other.example/?key="+url.QueryEscape(r.Header.Get("X-Key")), http.StatusFound)
		}, url.QueryEscape},
		"trailer": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Trailer", "Echo")
			w.WriteHeader(http.StatusOK)
			w.Header().Set("Echo", r.Header.Get("X-Key"))
		}, plain},
		"byte by byte": {func(w http.ResponseWriter, r *http.Request) {
			for _, b := range []byte(r.Header.Get("X-Key")) {
				_, _ = w.Write([]byte{b})
				_ = http.NewResponseController(w).Flush()
				time.Sleep(time.Millisecond)
			}
		}, plain},
	} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, http2 bool) {
				r := newRig(t, http2, c.handle)
				request := r.request("https://example.com/", "")
				request.SetBasicAuth("me", r.standIn+"!")
				if got := r.do(request); strings.Contains(got, c.spell(value)) || !strings.Contains(got, c.spell(r.standIn)) {
					t.Errorf("want %q, got %.500q", c.spell(r.standIn), got)
				}
			})
		})
	}
}

func TestAnInterimResponseHasNoValue(t *testing.T) {
	eachProtocol(t, func(t *testing.T, http2 bool) {
		r := newRig(t, http2, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Link", r.Header.Get("X-Key"))
			w.WriteHeader(http.StatusEarlyHints)
		})
		request, link := r.request("https://example.com/", ""), ""
		r.do(request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
			Got1xxResponse: func(_ int, header textproto.MIMEHeader) error { link = header.Get("Link"); return nil },
		})))
		if link != r.standIn {
			t.Errorf("got %q, want %q", link, r.standIn)
		}
	})
}

func TestWhatCannotBeCheckedIsNotPassedOn(t *testing.T) {
	for _, response := range []string{
		"HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\nopaque",
		"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\nopaque",
		value + "\r\n\r\n",
	} {
		r := newRig(t, false, func(w http.ResponseWriter, r *http.Request) {
			if asked := r.Header.Get("Accept-Encoding") + r.Header.Get("Upgrade"); asked != "gzip" {
				t.Errorf("the server was offered %q", asked)
			}
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, response)
			_ = conn.Close()
		})
		request := r.request("https://example.com/", "")
		request.Header = http.Header{"Accept-Encoding": {"br, zstd, gzip"}, "Connection": {"Upgrade"}, "Upgrade": {"h2c"}}
		if got := r.do(request); !strings.HasPrefix(got, "502") || strings.Contains(got, value) || strings.Contains(got, "opaque") {
			t.Errorf("%q came back as %q", response, got)
		}
	}
}

// The server sends each event only once the client has the one before.
func TestEventsArriveAsTheyAreSent(t *testing.T) {
	for _, encoding := range []string{"identity", "gzip"} {
		eachProtocol(t, func(t *testing.T, http2 bool) {
			next := make(chan string)
			r := newRig(t, http2, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				w.Header().Set("Content-Encoding", encoding)
				_ = http.NewResponseController(w).Flush()
				zipped := gzip.NewWriter(w)
				for event := range next {
					if encoding == "gzip" {
						_, _ = io.WriteString(zipped, event)
						_ = zipped.Flush()
					} else {
						_, _ = io.WriteString(w, event)
					}
					_ = http.NewResponseController(w).Flush()
				}
			})
			defer close(next)
			events := bufio.NewReader(r.begin(r.request("https://example.com/", "a question")).Body)
			for _, event := range []string{"data: one\n", "data: " + value[:9] + "\n", "data: " + value + "\n"} {
				next <- event
				if got, err := events.ReadString('\n'); got != strings.ReplaceAll(event, value, r.standIn) {
					t.Fatalf("%s: %q came as %q, %v", encoding, event, got, err)
				}
			}
		})
	}
}

func TestWebSocketPasses(t *testing.T) {
	r := newRig(t, false, func(w http.ResponseWriter, r *http.Request) {
		conn, in, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 "+value+"\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nEcho: "+value+"\r\n\r\n")
		line, _ := in.ReadString('\n')
		_, _ = conn.Write(frame(0x81, fmt.Append(nil, r.Header.Get("X-Key") == value, r.Header["Sec-Websocket-Extensions"], value, line)))
	})
	request := r.request("https://example.com/", "")
	request.Header.Set("Connection", "Upgrade")
	request.Header.Set("Upgrade", "websocket")
	request.Header.Set("Sec-WebSocket-Extensions", "permessage-deflate")
	response := r.begin(request)
	if head, _ := httputil.DumpResponse(response, false); response.StatusCode != http.StatusSwitchingProtocols || strings.Contains(string(head), value) {
		t.Fatalf("got %q", head)
	}
	_, err := io.WriteString(response.Body.(io.Writer), "hello\n")
	r.must(err)
	if got, _ := io.ReadAll(response.Body); string(got) != string(frame(0x81, []byte("true []"+r.standIn+"hello\n"))) {
		t.Errorf("got %q", got)
	}
}

func TestAConnectionServesOneHost(t *testing.T) {
	eachProtocol(t, func(t *testing.T, http2 bool) {
		r := newRig(t, http2, func(http.ResponseWriter, *http.Request) {})
		// All of these share the connection that the first makes.
		for _, c := range [][2]string{{"example.com", "200"}, {"other.example.com", "421"}, {"example.com:8443", "421"}, {"127.0.0.1", "421"}, {"EXAMPLE.com.:443", "200"}} {
			request := r.request("https://example.com/", "")
			if request.Host = c[0]; !strings.HasPrefix(r.do(request), c[1]) {
				t.Errorf("Host: %s did not get %s", c[0], c[1])
			}
		}
		r.transport = r.transport.Clone()
		r.transport.TLSClientConfig.ServerName, r.transport.TLSClientConfig.InsecureSkipVerify = "other.example.com", true
		if got := r.do(r.request("https://example.com/", "")); !strings.HasPrefix(got, "421") || r.hits.Load() != 2 {
			t.Errorf("another SNI got %q, and the server had %d requests, want 2", got, r.hits.Load())
		}
	})
}

func TestBundlesKeepTheUsersRootsAndNoKey(t *testing.T) {
	const root = "-----BEGIN CERTIFICATE-----\r\nb3du\r\n-----END CERTIFICATE-----"
	file := filepath.Join(t.TempDir(), "combined.pem")
	if err := os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("key")}), root...), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", file)
	t.Setenv("PIP_CERT", "")
	t.Setenv("NODE_EXTRA_CA_CERTS", file+".missing")
	trust, bundles := readTrust("ours"), map[string]string{}
	for _, entry := range trust.env {
		name, path, _ := strings.Cut(entry, "=")
		bundles[name] = trust.files[path]
	}
	for name, want := range map[string]string{
		"SSL_CERT_FILE": "ours" + root + "\n", "NODE_EXTRA_CA_CERTS": "ours", "PIP_CERT": "ours" + trust.certificates(trust.systemBundle()) + root + "\n",
	} {
		if bundles[name] != want {
			t.Errorf("%s has %.200q, want %.200q", name, bundles[name], want)
		}
	}
}
