// Package gateway is a scripted stand-in for a model service, on loopback. It
// speaks both Responses and Chat Completions, and records what it is sent.
//
//	g := gateway.Start(t, gateway.Calls(gateway.Shell("c1", "ls")), gateway.Says("done"))
//	w.Env["ZUNO_CONFIG_CONTENT"] = g.Config(gateway.Responses)
//	...
//	output := g.Requests()[1].Result("c1")
package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Surface is a protocol, as the config spells it.
type Surface string

// The surfaces.
const (
	Responses Surface = "responses"
	Chat      Surface = "chat"
)

// What [Gateway.Config] sets.
const (
	Model = "test/scripted"
	Key   = "scripted-gateway-4f9c1d7b2e"
)

// Call is a tool call. Its arguments are sent as they are, in two pieces.
type Call struct{ ID, Name, Arguments string }

// Fault is a way for a reply to go wrong.
type Fault uint8

// The faults. Those from Stall to Fail strike in the middle of the last call's
// arguments, or else before the stream's end.
const (
	NoFault      Fault = iota
	StallHeaders       // send nothing until the client leaves
	Stall              // fall silent until the client leaves
	Drip               // send only comments until the client leaves
	Cut                // break the connection
	End                // end the body in good order
	Fail               // send an error event, with ErrorCode and ErrorMessage
	CutLate            // break the connection just before the terminal event
)

// Reply answers one request.
type Reply struct {
	// Reasoning is the encrypted content of an item that precedes the output.
	// In Chat only a [Dialect] has any.
	Reasoning string
	// Text is streamed a word at a time, before the calls.
	Text  string
	Calls []Call
	// Truncated ends the reply as the output cap would.
	Truncated bool
	Fault     Fault

	// Status, if set, is sent with an error body instead of a stream.
	Status                  int
	ErrorCode, ErrorMessage string
	Header                  http.Header
	// Raw, if set, is the whole body. It is not checked against the SDK.
	Raw string

	// Before runs when the request has arrived, and may block.
	Before func(Request)
}

// Says is a reply of text.
func Says(text string) Reply { return Reply{Text: text} }

// Calls is a reply of tool calls.
func Calls(calls ...Call) Reply { return Reply{Calls: calls} }

// Shell is a call of the shell tool.
func Shell(id, command string) Call {
	return Call{id, "shell", encode(object{"command": command})}
}

// Status is an error reply that allows a retry at once.
func Status(status int) Reply {
	return Reply{Status: status, Header: http.Header{"Retry-After": {"0"}}}
}

// Gateway is a running server.
type Gateway struct {
	// URL is the API root, for options.baseURL.
	URL string
	// Dialect may be set before the first request.
	Dialect Dialect

	server   *httptest.Server
	replies  []Reply
	checks   bool
	mu       sync.Mutex
	requests []Request
	events   map[Surface][]string
}

// New starts a gateway that gives the replies in order. It checks nothing, which
// suits a benchmark.
func New(replies ...Reply) *Gateway {
	g := &Gateway{events: map[Surface][]string{}, replies: replies}
	g.server = httptest.NewServer(http.HandlerFunc(g.serve))
	g.URL = g.server.URL + "/v1"
	return g
}

// Start is [New] for a test. The test fails if the script runs out, if a call
// goes unanswered, or if a request or event does not fit the types of OpenAI's SDK.
func Start(t testing.TB, replies ...Reply) *Gateway {
	g := New(replies...)
	g.checks = true
	t.Cleanup(func() {
		g.Close()
		if len(g.requests) > len(replies) {
			t.Errorf("the gateway got %d requests, but has %d replies", len(g.requests), len(replies))
		}
		for i, request := range g.requests {
			if err := cmp.Or(CheckRequest(request.Surface, g.standard(request.Body)), request.checkOrder()); err != nil {
				t.Errorf("request %d: %v", i, err)
			}
		}
		for surface, events := range g.events {
			for _, event := range events {
				if err := CheckEvent(surface, []byte(event)); err != nil {
					t.Errorf("event %.300s: %v", event, err)
				}
			}
		}
	})
	return g
}

// Close stops the server.
func (g *Gateway) Close() {
	g.server.CloseClientConnections()
	g.server.Close()
}

// Config is a config file that chooses this gateway's [Model]. Each of options is
// one more member of the provider's options, such as `"chunkTimeout": 50`.
func (g *Gateway) Config(surface Surface, options ...string) string {
	options = append([]string{fmt.Sprintf(`"baseURL": %q, "apiKey": %q`, g.URL, Key)}, options...)
	return fmt.Sprintf(`{"model": %q, "provider": {"test": {"transport": "openai", "surface": %q, "options": {%s}}}}`,
		Model, surface, strings.Join(options, ", "))
}

// Requests lists what has arrived so far.
func (g *Gateway) Requests() []Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.requests)
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	surface, known := map[string]Surface{"/v1/responses": Responses, "/v1/chat/completions": Chat}[r.URL.Path]
	body := make([]byte, max(r.ContentLength, 0))
	if _, err := io.ReadFull(r.Body, body); err != nil || !known || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	request := Request{Surface: surface, Header: r.Header, Body: body, Peer: r.RemoteAddr}
	g.mu.Lock()
	number := len(g.requests)
	g.requests = append(g.requests, request)
	g.mu.Unlock()

	reply := Reply{Status: http.StatusBadRequest, ErrorMessage: "the script has no more replies"}
	if number < len(g.replies) {
		reply = g.replies[number]
	}
	if refusal := g.refusal(request, number); refusal != "" {
		reply = Reply{Status: http.StatusBadRequest, ErrorMessage: refusal}
	}
	if reply.Before != nil {
		reply.Before(request)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if reply.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
	}
	maps.Copy(w.Header(), reply.Header)
	switch {
	case reply.Fault == StallHeaders:
		<-r.Context().Done()
	case reply.Status != 0 || reply.Raw != "":
		w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
		_, _ = io.WriteString(w, cmp.Or(reply.Raw, encode(reply.failure())))
	case surface == Chat && g.Dialect != Plain:
		g.Dialect.play(w, reply)
	case surface == Chat:
		g.play(w, r, Chat, reply, chatStream(reply))
	default:
		g.play(w, r, Responses, reply, responsesStream(reply, number))
	}
}

func (r Reply) failure() object {
	message := cmp.Or(r.ErrorMessage, "a scripted failure")
	return object{"error": object{"code": r.ErrorCode, "message": message, "param": nil, "type": "api_error"}}
}

func (g *Gateway) play(w http.ResponseWriter, r *http.Request, surface Surface, reply Reply, s *stream) {
	send := func(format string, args ...any) {
		_, _ = fmt.Fprintf(w, format, args...) // a client may leave
		_ = http.NewResponseController(w).Flush()
	}
	events := s.events
	if reply.Fault == CutLate || reply.Fault != NoFault && s.middle == 0 {
		events = events[:s.ending]
	} else if reply.Fault != NoFault {
		events = events[:s.middle]
	}
	for _, event := range events {
		data := encode(event)
		g.mu.Lock()
		g.events[surface] = append(g.events[surface], data)
		g.mu.Unlock()
		if surface == Responses {
			_, _ = fmt.Fprintf(w, "event: %s\n", event["type"])
		}
		send("data: %s\n\n", data)
	}
	switch reply.Fault {
	case NoFault:
		if surface == Chat {
			send("data: [DONE]\n\n")
		}
	case Stall:
		<-r.Context().Done()
	case Drip:
		for r.Context().Err() == nil {
			send(": still here\n\n")
			time.Sleep(5 * time.Millisecond)
		}
	case Cut, CutLate:
		panic(http.ErrAbortHandler)
	case Fail:
		send("data: %s\n\n", encode(reply.failure()))
	}
}

type object map[string]any

func encode(value object) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
