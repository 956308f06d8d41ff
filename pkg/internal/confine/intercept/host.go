package intercept

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

const (
	headTimeout = 30 * time.Second
	idleTimeout = 90 * time.Second
	maxIdle     = 64
	bufferSize  = 32 << 10
	// tlsHandshake is the first byte that a TLS client sends.
	tlsHandshake = 0x16
)

// host serves the connections for one host and port.
type host struct {
	target      domain.Target
	credentials []credential
	outside     proxy.Outside
	// echoes turns the values, however they are spelled, back into stand-ins.
	echoes swaps

	tls       *tls.Config
	server    *http.Server
	forward   *httputil.ReverseProxy
	transport *http.Transport
	// armed means that the transport's connections will end with the sandbox.
	armed sync.Once
}

func (in *Interceptor) newHost(t domain.Target, credentials []credential) (*host, error) {
	certificate, err := in.authority.issue(t)
	if err != nil {
		return nil, err
	}
	h := &host{target: t, credentials: credentials, outside: in.outside, echoes: echoesOf(credentials)}
	h.tls = &tls.Config{Certificates: []tls.Certificate{*certificate}, NextProtos: []string{"h2", "http/1.1"}}
	quiet := log.New(io.Discard, "", 0) // these messages quote what servers send
	h.server = &http.Server{Handler: h, ReadHeaderTimeout: headTimeout, ErrorLog: quiet, DisableGeneralOptionsHandler: true}
	h.forward = &httputil.ReverseProxy{Rewrite: rewrite, Transport: h, ErrorHandler: h.fail, ErrorLog: quiet, BufferPool: new(buffers)}
	h.transport = &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return in.outside.Dial(ctx, t) },
		TLSClientConfig:   &tls.Config{RootCAs: in.roots()},
		ForceAttemptHTTP2: true, DisableCompression: true, MaxIdleConnsPerHost: maxIdle, IdleConnTimeout: idleTimeout,
		TLSHandshakeTimeout: headTimeout, ExpectContinueTimeout: time.Second,
	}
	return h, nil
}

// Serve implements [proxy.Interceptor].
func (in *Interceptor) Serve(ctx context.Context, conn net.Conn, t domain.Target) {
	defer conn.Close()
	h, err := in.hosts[t]()
	if err != nil {
		return
	}
	h.armed.Do(func() { context.AfterFunc(ctx, h.transport.CloseIdleConnections) })
	client := &clientConn{Conn: conn, in: bufio.NewReader(conn), closed: make(chan struct{})}
	_ = conn.SetDeadline(time.Now().Add(headTimeout))
	first, err := client.in.Peek(1)
	if _ = conn.SetDeadline(time.Time{}); err != nil {
		return
	}
	listener := &oneConn{client}
	if first[0] == tlsHandshake {
		listener.conn = tls.Server(client, h.tls)
	}
	_ = h.server.Serve(listener) // it returns at its second Accept, and goes on serving
	select {
	case <-client.closed:
	case <-ctx.Done():
	}
}

// ServeHTTP forwards a request, if it is for this host.
func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, port := "http", uint16(80)
	if r.TLS != nil {
		scheme, port = "https", 443
	}
	named, err := domain.ParseTarget(r.Host, port)
	if r.Host == "" { // HTTP/1.0
		named, err = h.target, nil
	}
	if err != nil || proxy.Canonical(named) != h.target || r.Method == http.MethodConnect ||
		r.TLS != nil && r.TLS.ServerName != "" && !h.hasName(r.TLS.ServerName) {
		http.Error(w, "zuno: this connection is only for "+h.target.String(), http.StatusMisdirectedRequest)
		return
	}
	// The rest of the URL is the client's, but it cannot lead elsewhere: the transport dials only the target.
	r.URL.Scheme, r.URL.Host = scheme, named.String()
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
	w.Header()["Content-Type"] = nil                     // or one would be guessed
	h.forward.ServeHTTP(w, r)
}

func (h *host) hasName(name string) bool {
	named, err := domain.ParseHost(name, h.target.Port)
	return err == nil && proxy.Canonical(named) == h.target
}

// rewrite puts back what a reverse proxy takes out, since this is none.
func rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for name, values := range r.In.Header {
		if name == "Forwarded" || strings.HasPrefix(name, "X-Forwarded-") {
			r.Out.Header[name] = append([]string(nil), values...)
		}
	}
}

func (h *host) fail(w http.ResponseWriter, _ *http.Request, err error) {
	cause := h.echoes.apply(err.Error())
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		h.outside.Refused(policy.Denial{
			Operation: "send a secret to", Target: h.target.String(),
			Remedy: "its certificate cannot be verified; if its authority is your own, name that in Zuno's SSL_CERT_FILE",
		})
	}
	http.Error(w, "zuno: "+h.target.String()+": "+cause, http.StatusBadGateway)
}

// clientConn has been peeked at, and tells when it is closed.
type clientConn struct {
	net.Conn
	in     *bufio.Reader
	once   sync.Once
	closed chan struct{}
}

func (c *clientConn) Read(into []byte) (int, error) { return c.in.Read(into) }

func (c *clientConn) Close() error {
	defer c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// oneConn is a listener that has a single connection to give.
type oneConn struct{ conn net.Conn }

func (l *oneConn) Accept() (conn net.Conn, _ error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (*oneConn) Close() error   { return nil }
func (*oneConn) Addr() net.Addr { return new(net.TCPAddr) }

// buffers spares each response an allocation.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
