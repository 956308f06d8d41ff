package intercept

import (
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/proxy"
)

// RoundTrip sends the reverse proxy's own copy of a request with the secrets in it,
// and returns the response with none.
func (h *host) RoundTrip(r *http.Request) (*http.Response, error) {
	echoes := h.echoes
	for _, c := range h.credentials {
		if r.URL.Scheme != "https" && !h.target.Addr.IsLoopback() {
			if c.swapInto(r.Clone(r.Context()), new(swaps)) {
				h.outside.Refused(proxy.PlainHTTPDenial(h.target))
			}
		} else if c.swapInto(r, &echoes) {
			h.outside.Used(c.variable, h.target)
		}
	}
	asked := widenRange(r.Header, echoes)
	askForPlainText(r.Header, asked)
	// This hook runs before the one that passes an interim response on.
	trace := &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		echoes.applyToHeader(http.Header(header))
		return nil
	}}
	response, err := h.transport.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
	if err != nil {
		return nil, &maskedError{echoes.apply(err.Error()), err}
	}
	if isBytePart(response) {
		err = maskPart(response, echoes, asked)
	} else {
		err = maskResponse(response, echoes)
	}
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response, nil
}

// maskedError may quote a server.
type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

// swapInto puts the value in the stand-in's place in r's header and query, and reports
// whether it was there. It adds to echoes the spellings that only this request has.
func (c credential) swapInto(r *http.Request, echoes *swaps) (used bool) {
	swap := func(text *string, standIn, value string) {
		if strings.Contains(*text, standIn) {
			*text, used = strings.ReplaceAll(*text, standIn, value), true
		}
	}
	for _, values := range r.Header {
		for i := range values {
			swap(&values[i], c.standIn, c.value)
		}
	}
	for i, field := range r.Header["Authorization"] {
		scheme, given, _ := strings.Cut(field, " ")
		if given = strings.TrimSpace(given); !strings.EqualFold(scheme, "Basic") {
			continue
		}
		if login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(given, "=")); err == nil && strings.Contains(string(login), c.standIn) {
			sent := base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(string(login), c.standIn, c.value)))
			// With two secrets in one login, given has the first one's value.
			*echoes = echoes.withSpellings(sent, echoes.apply(given))
			r.Header["Authorization"][i], used = scheme+" "+sent, true
		}
	}
	if r.URL.RawQuery != "" {
		for _, standIn := range [...]string{c.standIn, url.QueryEscape(c.standIn), percentEncode(c.standIn)} {
			swap(&r.URL.RawQuery, standIn, percentEncode(c.value))
		}
	}
	return used
}

// askForPlainText keeps the server from an encoding in which an echo would not be seen.
func askForPlainText(header http.Header, asked *part) {
	if strings.Contains(header.Get("Accept-Encoding"), "gzip") && asked == nil {
		header.Set("Accept-Encoding", "gzip")
	} else {
		header.Set("Accept-Encoding", "identity")
	}
	header.Del("Sec-WebSocket-Extensions")
	header.Del("Grpc-Accept-Encoding")
	if !strings.EqualFold(header.Get("Upgrade"), "websocket") {
		header.Del("Upgrade")
		header.Del("Connection")
	}
}

// maskResponse takes the secrets out of the header, and has them taken out of the rest as it is read.
func maskResponse(r *http.Response, echoes swaps) error {
	echoes.applyToHeader(r.Header)
	echoes.applyToHeader(r.Trailer)
	if r.Status = ""; r.StatusCode == http.StatusSwitchingProtocols {
		conn, ok := r.Body.(io.ReadWriteCloser)
		if !ok || !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") || r.Header.Get("Sec-WebSocket-Extensions") != "" {
			return errors.New("it switched to a protocol that cannot be checked for the secret")
		}
		r.Body = newWebSocket(conn, echoes)
		return nil
	}
	body := &maskedBody{response: r, raw: r.Body, plain: r.Body, stream: stream{swaps: echoes}}
	if r.Body = body; r.Request.Method == http.MethodHead || r.StatusCode == http.StatusNotModified || r.ContentLength == 0 {
		return nil // there may still be a trailer
	}
	keepsLength := !slices.ContainsFunc(echoes, func(s swap) bool { return len(s.from) != len(s.to) })
	switch encoding := strings.ToLower(strings.Join(r.Header["Content-Encoding"], ",")); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		body.decode = func(raw io.Reader) (io.Reader, error) { return gzip.NewReader(raw) }
	case "deflate":
		body.decode = func(raw io.Reader) (io.Reader, error) { return zlib.NewReader(raw) }
	default:
		return fmt.Errorf("it answered in the encoding %.40q, which was not asked for and cannot be checked for the secret", r.Header["Content-Encoding"])
	}
	if body.decode != nil {
		r.Header.Del("Content-Encoding")
	}
	if body.decode != nil || !keepsLength {
		r.Header.Del("Content-Length")
		r.ContentLength = -1
	}
	return nil
}

// maskedBody is a response's body, decoded and with no secret in it.
type maskedBody struct {
	response *http.Response
	raw      io.Closer
	plain    io.Reader
	// decode waits for the first read, since it reads too, and the header should go on at once.
	decode func(io.Reader) (io.Reader, error)
	stream stream
	ready  []byte
	err    error
}

func (b *maskedBody) Read(into []byte) (int, error) {
	if b.decode != nil {
		b.plain, b.err = b.decode(b.plain)
		b.decode = nil
	}
	for len(b.ready) == 0 && b.err == nil && len(into) > 0 {
		var n int
		n, b.err = b.plain.Read(into)
		// After a failure, what is held back may be most of a secret.
		b.ready = b.stream.next(into[:n], errors.Is(b.err, io.EOF))
	}
	n := copy(into, b.ready)
	if b.ready = b.ready[n:]; len(b.ready) > 0 {
		return n, nil
	}
	return n, b.err
}

// Close comes before the trailer is passed on.
func (b *maskedBody) Close() error {
	defer func() { b.stream.swaps.applyToHeader(b.response.Trailer) }()
	return b.raw.Close()
}
