package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	headTimeout   = 30 * time.Second // for a whole head, or a SOCKS greeting
	idleTimeout   = 10 * time.Minute // for a body or a response that makes no progress
	lingerTimeout = time.Second
)

// serveRequest answers one request, and reports whether another may follow.
func (p *Proxy) serveRequest(ctx context.Context, client peer) (again bool) {
	if _, err := client.in.Peek(1); err != nil {
		return false
	}
	r, err := readRequest(client)
	switch {
	case err != nil:
		client.fail("400 Bad Request", err)
		return false
	case !p.admitsRequest(r):
		client.fail("407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm=\"zuno\"", errNoPassword)
		return false
	case r.method == "CONNECT":
		err = p.tunnel(ctx, client, r.target, "HTTP/1.1 200 Connection established\r\n\r\n")
	default:
		again, err = p.forward(ctx, client, r)
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		// Many clients show only the status line.
		client.fail("403 Forbidden by Zuno: "+refused.Remedy, err)
	} else if err != nil {
		client.fail("502 Bad Gateway", err)
	}
	return again
}

func (p peer) fail(status string, cause error) {
	body := "zuno: " + cause.Error() + "\n"
	p.sendAndClose(fmt.Sprintf("HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", status, len(body), body))
}

// forward gives a request a connection of its own, so that each target
// is checked. An error means that the client is still owed a response.
func (p *Proxy) forward(ctx context.Context, client peer, r request) (again bool, err error) {
	conn, via, err := p.dialPlain(ctx, r)
	if err != nil {
		return false, err
	}
	defer closeWith(ctx, conn)()
	server := newServer(conn)
	if err := server.send(r.format(via)); err != nil {
		return false, err
	}
	// The server may answer before it has the body, or ask for it with a 100.
	sent := make(chan error, 1)
	go func() {
		err := copyBody(client, server, r.length)
		if err != nil {
			_ = server.CloseWrite()
		}
		sent <- err
	}()
	sentAll := func() bool {
		select {
		case err := <-sent:
			return err == nil
		case <-time.After(lingerTimeout):
			return false
		}
	}
	answer, err := awaitResponse(client, server)
	switch {
	case err != nil:
		return false, fmt.Errorf("%s gave no valid response: %w", r.target, err)
	case answer.status == 407 && via != nil:
		return false, errors.New("the upstream proxy wants other credentials than those in HTTP_PROXY")
	case answer.status == 101:
		if r.upgrades() && sentAll() && client.send(answer.format("Upgrade")) == nil {
			join(client, server)
		}
		return false, nil
	case r.method == "HEAD" || answer.status == 204 || answer.status == 304:
		answer.length = 0
	}
	again = r.version == "HTTP/1.1" && !r.hasConnectionOption("close") && answer.length != untilClosed
	option := "close"
	if again {
		option = "keep-alive"
	}
	return client.send(answer.format(option)) == nil && copyBody(server, client, answer.length) == nil && sentAll() && again, nil
}

func (r request) upgrades() bool {
	return r.hasConnectionOption("upgrade") && r.values("Upgrade") != nil
}

// format writes the head for the server, or for an upstream proxy.
func (r request) format(via *upstream) string {
	host, address, authorization, option := strings.TrimSuffix(r.target.String(), ":80"), r.path, "", "close"
	if via != nil {
		address, authorization = "http://"+host+r.path, via.authorization
	}
	if r.upgrades() {
		option = "Upgrade"
	}
	return r.method + " " + address + " " + r.version + "\r\nHost: " + host + crlf + authorization + r.endToEnd() + "Connection: " + option + crlf + crlf
}

func (r response) format(option string) string {
	return r.line + crlf + r.endToEnd() + "Connection: " + option + crlf + crlf
}

// awaitResponse passes interim responses on, and returns the head of the last.
func awaitResponse(client, server peer) (response, error) {
	for {
		_ = server.SetReadDeadline(time.Now().Add(idleTimeout))
		answer, err := readResponse(server)
		if err != nil || answer.status >= 200 || answer.status == 101 {
			return answer, err
		}
		if err := client.send(answer.line + crlf + answer.endToEnd() + crlf); err != nil {
			return answer, err
		}
	}
}

func copyBody(from, to peer, length int64) error {
	if length == chunked {
		return copyChunks(from, to)
	}
	for left := length; left > 0; {
		// The read deadline comes first: a timed-out read loses no data, so the copy can go on if it made progress.
		start := time.Now()
		_, _ = from.SetReadDeadline(start.Add(idleTimeout)), to.SetWriteDeadline(start.Add(2*idleTimeout))
		n, err := from.copyTo(to, left)
		switch left -= n; {
		case errors.Is(err, os.ErrDeadlineExceeded) && n > 0 && time.Since(start) < 2*idleTimeout:
		case err == nil && left > 0 && length != untilClosed:
			return io.ErrUnexpectedEOF
		default:
			return err
		}
	}
	return nil
}

// copyChunks rewrites each chunk's size, so that the receiver and the proxy agree on where the body ends.
func copyChunks(from, to peer) error {
	for {
		_ = from.SetReadDeadline(time.Now().Add(idleTimeout))
		lines := from.lines()
		line, err := lines.next()
		hex, _, _ := strings.Cut(line, ";")
		size, sizeErr := strconv.ParseUint(strings.TrimRight(hex, " \t"), 16, 62)
		if err != nil || sizeErr != nil {
			return errMalformed
		}
		if size == 0 {
			trailer, err := lines.fields()
			if err != nil {
				return err
			}
			return to.send("0" + crlf + trailer.endToEnd() + crlf)
		}
		if err := to.send(strconv.FormatUint(size, 16) + crlf); err != nil {
			return err
		}
		if err := copyBody(from, to, int64(size)); err != nil {
			return err
		}
		if end, err := lines.next(); err != nil || end != "" {
			return errMalformed
		}
		if err := to.send(crlf); err != nil {
			return err
		}
	}
}
