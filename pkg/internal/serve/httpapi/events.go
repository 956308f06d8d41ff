package httpapi

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"
)

// wantsEvents reports whether the client accepts server-sent events by name.
func wantsEvents(r *http.Request) bool {
	return strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), eventType)
}

const eventType = "text/event-stream"

// events is a response of server-sent events. It is safe for concurrent use, and
// a sender waits for a slow client.
type events struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

// begin sends the header. From then on a failure has to be an event.
func (e *events) begin() {
	e.w.Header().Set("Content-Type", eventType)
	_ = http.NewResponseController(e.w).Flush() // a failure cancels the request's context
}

// send writes one event, whose data is a line of JSON. If that fails, the
// request's context is cancelled too.
func (e *events) send(name string, data any) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	fmt.Fprintf(e.w, "event: %s\ndata: ", name)
	if err := encode(e.w, data); err != nil {
		return err
	}
	fmt.Fprintln(e.w)
	return http.NewResponseController(e.w).Flush()
}

// text returns a writer whose bytes become events of this name.
func (e *events) text(name string) *textWriter {
	return &textWriter{send: func(text string) error {
		return e.send(name, struct {
			Text string `json:"text"`
		}{text})
	}}
}

// textWriter passes text on in pieces that never split a character.
type textWriter struct {
	send func(string) error
	held string // the start of a character
}

func (t *textWriter) Write(data []byte) (int, error) {
	text := t.held + string(data)
	end := len(text)
	for i := end - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(text[i:]) {
			end = i
			break
		}
	}
	if t.held = text[end:]; end == 0 {
		return len(data), nil
	}
	return len(data), t.send(text[:end])
}

// flush sends the start of a character that was never finished.
func (t *textWriter) flush() {
	if t.held != "" {
		_ = t.send(t.held) // it fails only if the client has left
	}
}
