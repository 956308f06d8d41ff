// Package proxy is the only way out of a sandbox's private network: a proxy that
// speaks HTTP, CONNECT and SOCKS5 on one port, and relays for single ports.
//
// It runs outside the sandbox, and trusts nothing that a client sends. It parses
// HTTP itself, since net/http would slow the start of every program that links it.
package proxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

// maxConnections is how many one listener serves at once. More wait in its queue.
const maxConnections = 512

// Serve gives each connection to handle until the listener is closed, and returns
// when the last has ended. The end of ctx closes them all.
func Serve(ctx context.Context, listener net.Listener, handle func(context.Context, Conn)) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	slots := make(chan struct{}, maxConnections)
	for {
		slots <- struct{}{}
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, until some connection ends
			time.Sleep(50 * time.Millisecond)
			<-slots
			continue
		}
		handlers.Go(func() {
			defer func() { <-slots }()
			defer closeWith(ctx, conn)()
			handle(ctx, conn.(Conn))
		})
	}
}

// closeWith closes conn when ctx ends or release is called.
func closeWith(ctx context.Context, conn io.Closer) (release func()) {
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	return func() {
		stop()
		_ = conn.Close()
	}
}

// Relay returns a handler that joins each client to the connection that dial makes.
func Relay(dial func(context.Context) (Conn, error)) func(context.Context, Conn) {
	return func(ctx context.Context, client Conn) {
		if server, err := dial(ctx); err == nil {
			defer closeWith(ctx, server)()
			join(newPeer(client), newPeer(server))
		}
	}
}

// Reconsider is called for a target that lacks only an allowed domain, while its client
// waits. It may return other rules, by which that one connection is then judged.
type Reconsider func(context.Context, domain.Target) (Rules, bool)

// Proxy serves HTTP, CONNECT and SOCKS5.
type Proxy struct {
	Rules     Rules
	Upstreams Upstreams
	Network   Network
	// Refused is called for each refusal, before the client is told.
	Refused func(policy.Denial)
	// Reconsider may be nil.
	Reconsider Reconsider

	secrets secrets
	// Password, if set, is asked of every client. It is for a port that others can reach.
	Password string
}

// Handle serves one client.
func (p *Proxy) Handle(ctx context.Context, conn Conn) {
	client := newPeer(conn)
	_ = client.SetDeadline(time.Now().Add(headTimeout))
	first, err := client.in.Peek(1)
	switch {
	case err != nil:
	case first[0] == socksVersion:
		p.serveSOCKS(ctx, client)
	default:
		for p.serveRequest(ctx, client) {
			_ = client.SetDeadline(time.Now().Add(headTimeout))
		}
	}
}

// tunnel joins client to t, once it has told the client so with greeting. An error
// means that the client has been told nothing.
func (p *Proxy) tunnel(ctx context.Context, client peer, t domain.Target, greeting string) error {
	if p.intercepts(t) {
		if client.send(greeting) == nil {
			p.secrets.Serve(ctx, readAhead{client}, Canonical(t))
		}
		return nil
	}
	conn, via, err := p.dialTarget(ctx, t, p.Upstreams.tunnel)
	if err != nil {
		return err
	}
	defer closeWith(ctx, conn)()
	server := newServer(conn)
	if via != nil {
		if err := via.connect(server, t); err != nil {
			return err
		}
	}
	if client.send(greeting) == nil {
		join(client, server)
	}
	return nil
}

// peer is a connection, and what has been read ahead from it.
type peer struct {
	Conn
	in       *bufio.Reader
	isServer bool
}

func newPeer(conn Conn) peer { return peer{Conn: conn, in: bufio.NewReader(conn)} }

func newServer(conn Conn) peer { return peer{Conn: conn, in: bufio.NewReader(conn), isServer: true} }

func (p peer) send(text string) error {
	_ = p.SetWriteDeadline(time.Now().Add(idleTimeout))
	_, err := io.WriteString(p.Conn, text)
	return err
}

// sendAndClose sends a final message, and drains the input. Closing with input unread
// would reset the connection, and the client could lose the message.
func (p peer) sendAndClose(text string) {
	_ = p.send(text)
	_ = p.CloseWrite()
	_ = p.SetReadDeadline(time.Now().Add(lingerTimeout))
	_, _ = io.Copy(io.Discard, p.Conn)
}

// copyTo copies until EOF or limit. Past what was read ahead, the kernel splices.
func (p peer) copyTo(to peer, limit int64) (int64, error) {
	var ahead int64
	if buffered := min(limit, int64(p.in.Buffered())); buffered > 0 {
		var err error
		if ahead, err = io.CopyN(to.Conn, p.in, buffered); err != nil || ahead == limit {
			return ahead, err
		}
	}
	rest, err := io.Copy(to.Conn, io.LimitReader(p.Conn, limit-ahead))
	return ahead + rest, err
}

// join copies both ways until both have ended. Either end may stop sending first.
func join(a, b peer) {
	_, _ = a.SetDeadline(time.Time{}), b.SetDeadline(time.Time{})
	copyOneWay := func(from, to peer) {
		if _, err := from.copyTo(to, untilClosed); err != nil {
			// What the other direction has in flight may say what went wrong.
			deadline := time.Now().Add(lingerTimeout)
			_, _ = from.SetDeadline(deadline), to.SetDeadline(deadline)
		}
		_ = to.CloseWrite()
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		copyOneWay(a, b)
	}()
	copyOneWay(b, a)
	<-done
}
