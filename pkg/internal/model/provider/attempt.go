package provider

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"zuno/pkg/internal/sys/version"
)

const (
	maxErrorBody = 64 << 10
	// drainTime is how long the end of a body is awaited, to keep its connection.
	drainTime = 100 * time.Millisecond
)

// deadline is a time limit, and what to say when it passes. Zero is no limit.
type deadline struct {
	after time.Duration
	cause error
}

func (d deadline) start(cancel context.CancelCauseFunc) (stop func() bool) {
	if d.after == 0 {
		return func() bool { return false }
	}
	return time.AfterFunc(d.after, func() { cancel(d.cause) }).Stop
}

// watchedBody limits each read's wait, so the time of a slow consumer does not count.
type watchedBody struct {
	body   io.Reader
	limit  deadline
	cancel context.CancelCauseFunc
}

func (w watchedBody) Read(p []byte) (int, error) {
	defer w.limit.start(w.cancel)()
	return w.body.Read(p)
}

// attempt makes one request.
func (c *Client) attempt(ctx context.Context, body []byte, whole deadline, onText func(string)) (*Response, *failure) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer whole.start(cancel)()

	stop := deadline{c.settings.HeaderTimeout, c.timedOut("did not answer within", c.settings.HeaderTimeout, "headerTimeout")}.start(cancel)
	reply, err := c.send(ctx, body)
	if stop(); err != nil {
		return nil, causeOr(ctx, c.unreachable(err))
	}
	defer reply.Body.Close()
	stream := watchedBody{reply.Body, deadline{c.settings.ChunkTimeout, c.timedOut("was silent for", c.settings.ChunkTimeout, "chunkTimeout")}, cancel}
	if reply.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(stream, maxErrorBody)) // the status says enough without it
		return nil, c.statusFailure(reply, text)
	}
	response, err := c.read(stream, onText)
	if contentType := reply.Header.Get("Content-Type"); errors.Is(err, errNoEvents) && !strings.HasPrefix(contentType, eventStream) {
		err = malformed("it is not an event stream, but " + contentType)
	}
	if err != nil {
		return nil, causeOr(ctx, c.streamFailure(err))
	}
	defer deadline{after: drainTime}.start(cancel)()
	_, _ = io.Copy(io.Discard, reply.Body) // a failure only costs the connection
	return response, nil
}

// causeOr returns the time limit that ended ctx, if one did, since that is the real cause.
func causeOr(ctx context.Context, otherwise *failure) *failure {
	if cause, ok := errors.AsType[*failure](context.Cause(ctx)); ok {
		return cause
	}
	return otherwise
}

const eventStream = "text/event-stream"

// send uses no [http.Client], which would follow a redirect with the prompt.
func (c *Client) send(ctx context.Context, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", eventStream)
	request.Header.Set("User-Agent", "zuno/"+version.String())
	if user := c.endpoint.User; c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	} else if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return c.Transport.RoundTrip(request)
}

var errNoEvents = errors.New("it had no events")

func (c *Client) read(body io.Reader, onText func(string)) (*Response, error) {
	events, decoder := newEventReader(body), c.surface.decoder(onText)
	for count := 0; ; count++ {
		data, err := events.next()
		var response *Response
		switch {
		case errors.Is(err, io.EOF) && count == 0:
			err = errNoEvents
		case errors.Is(err, io.EOF):
			response, err = decoder.end()
		case err == nil:
			response, err = decoder.event(data)
		}
		if err != nil {
			return nil, err
		}
		if response != nil {
			response.model = c.Model
			return response, c.dropUnusable(response)
		}
	}
}

// dropUnusable keeps only what may be run or replayed.
func (c *Client) dropUnusable(r *Response) error {
	var kept []Item
	output, ids := 0, map[string]bool{}
	for _, item := range r.Items {
		switch call := item.Call; {
		case item.Reasoning != nil:
			if c.settings.ReplayReasoning {
				item.Reasoning.Received, item.Reasoning.model = c.Now(), c.Model
				kept = append(kept, item)
			}
			continue
		case call == nil && item.Text == "", call != nil && r.Stop != StopDone: // its arguments may be cut short
			continue
		case call != nil && (call.ID == "" || ids[call.ID]):
			return malformed("a tool call has no ID of its own")
		case call != nil:
			ids[call.ID] = true
		}
		kept = append(kept, item)
		output = len(kept)
	}
	r.Items = kept[:output] // reasoning with no output after it is rejected
	if len(ids) > 0 {
		r.Stop = StopToolCalls
	}
	return nil
}
