package httpapi

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"time"
	"unicode/utf8"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/policy"
)

// readJSON decodes a request's body strictly. It reads to the end, which is when
// net/http starts to watch for the client leaving. Call release, even after an
// error, when the request has ended.
func (a *api) readJSON(w http.ResponseWriter, r *http.Request, into any) (release func(), err error) {
	taken := 0
	release = func() { a.bodies.Give(taken) }
	tooLarge := func() error {
		return policy.Errorf(bodyTooLarge, "the body is over %s", policy.FormatSize(maxBody)).Hint("send large input as a file, with PUT %s", filesPath)
	}
	if r.ContentLength > maxBody {
		return release, tooLarge()
	}
	var body bytes.Buffer
	if _, err = body.ReadFrom(io.LimitReader(r.Body, smallBody+1)); err == nil && body.Len() > smallBody {
		size := int(r.ContentLength)
		if size < 0 {
			size = maxBody
		}
		start := time.Now()
		if !a.bodies.Take(r.Context(), size) {
			return release, policy.Errorf(tooManyRequests, "requests with %s of bodies are in progress, so nothing ran", policy.FormatSize(maxBodies)).
				Hint("try again when one has ended, or send large input as a file, with PUT %s", filesPath)
		}
		taken = size
		if time.Since(start) > time.Second { // the wait was not the client's fault
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(ioTimeout))
		}
		body.Grow(size - body.Len() + bytes.MinRead)
		if _, err = body.ReadFrom(io.LimitReader(r.Body, int64(maxBody+1-body.Len()))); body.Len() > maxBody {
			return release, tooLarge()
		}
		a.bodies.Give(taken - body.Len())
		taken = body.Len()
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return release, policy.Errorf(requestTimeout, "the request did not all arrive within %v", ioTimeout).Hint("send it again, all at once")
	case err == nil && !utf8.Valid(body.Bytes()):
		return release, policy.Errorf(invalidRequest, "the body is not UTF-8").Hint("send binary data as a file, with PUT %s", filesPath)
	case err == nil:
		err = tools.DecodeStrictly(body.Bytes(), into)
	}
	if err != nil {
		return release, policy.Errorf(invalidRequest, "the body is wrong: %.300v", err).Hint("send one JSON object; `zuno help serve` lists its fields")
	}
	return release, nil
}

// steadyBody gives each read a deadline of its own, so a body may take any time as
// long as it keeps coming.
type steadyBody struct {
	body     io.Reader
	control  *http.ResponseController
	patience time.Duration
	err      error
}

func (s *steadyBody) Read(data []byte) (n int, err error) {
	_ = s.control.SetReadDeadline(time.Now().Add(s.patience)) // a closed connection fails the read too
	if n, err = s.body.Read(data); err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// discardBody lets a client that was refused finish sending. Many read nothing until
// they have, and to close on unread input would reset the connection.
func discardBody(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	if r.ContentLength == 0 || control.Flush() != nil {
		return
	}
	body, piece := &steadyBody{body: r.Body, control: control, patience: 2 * time.Second}, make([]byte, 32<<10)
	for start := time.Now(); time.Since(start) < ioTimeout; {
		if _, err := body.Read(piece); err != nil {
			return
		}
	}
}
