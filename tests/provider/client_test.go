package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"zuno/pkg/internal/model/provider"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	gw "zuno/pkg/tests/internal/gateway"
)

// session is a client whose clock moves only when it sleeps.
type session struct {
	*provider.Client
	provider.Conversation
	now     time.Time
	text    string
	retries []provider.Retry
}

func load(t testing.TB, texts ...string) *config.Config {
	t.Helper()
	layers := []config.Layer{config.Defaults()}
	for _, text := range texts {
		layer, err := configfile.FromText(config.SourceGlobal, "test", text)
		if err != nil {
			t.Fatal(err)
		}
		layers = append(layers, layer)
	}
	return new(config.Merge(layers...))
}

func open(t testing.TB, texts ...string) *session {
	t.Helper()
	client, err := provider.New(load(t, texts...), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	s := &session{Client: client, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	client.Now = func() time.Time { return s.now }
	client.Sleep = func(_ context.Context, length time.Duration) error { s.now = s.now.Add(length); return nil }
	s.Instructions = "be brief"
	s.Tools = []provider.Tool{{Name: "shell", Description: "run", Schema: json.RawMessage(`{"type":"object"}`)}}
	s.AddUser("hello")
	return s
}

func settings(members string) string { return `{"provider": {"test": {` + members + `}}}` }

// step adds the response, and a result for each call.
func (s *session) step(t testing.TB) (*provider.Response, error) {
	response, err := s.Step(t.Context(), &s.Conversation, func(e provider.Event) {
		if s.text += e.Text; e.Retry != nil {
			s.text, s.retries = s.text+"|", append(s.retries, *e.Retry)
		}
	})
	if err == nil {
		s.AddResponse(response)
		for _, call := range response.Calls() {
			s.AddResult(call.ID, "ran "+call.ID)
		}
	}
	return response, err
}

func (s *session) mustStep(t testing.TB) *provider.Response {
	t.Helper()
	response, err := s.step(t)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func eachSurface(t *testing.T, test func(*testing.T, gw.Surface)) {
	for _, surface := range []gw.Surface{gw.Responses, gw.Chat} {
		t.Run(string(surface), func(t *testing.T) { test(t, surface) })
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestHistoryIsSentBackExactly(t *testing.T) {
	eachSurface(t, func(t *testing.T, surface gw.Surface) {
		const spaced, broken, block = `{ "b" :1.0,"a":"\u00e9 é<"}`, `{"command": `, " a\r\n\x00<&>\u2028 世界\n\n"
		g := gw.Start(t, gw.Reply{Text: "two calls", Calls: []gw.Call{{ID: "1", Name: "shell", Arguments: spaced}, {ID: "2", Name: "read", Arguments: broken}}}, gw.Says("done"))
		s := open(t, g.Config(surface, `"maxTokens": 77`))
		s.AddUser(block, "", "b")
		first := s.mustStep(t)
		equal(t, first.Stop, provider.StopToolCalls)
		equal(t, first.Calls()[1], provider.ToolCall{ID: "2", Name: "read", Arguments: broken})
		equal(t, s.mustStep(t).Stop, provider.StopDone)
		equal(t, s.text, "two callsdone")

		last := g.Requests()[1]
		var got []string
		for _, entry := range last.Entries() {
			got = append(got, fmt.Sprintf("%s%s:%s", entry.Kind, entry.ID, entry.Text))
		}
		equal(t, got, []string{
			"system:be brief", "user:hello", "user:" + block, "user:", "user:b", "assistant:two calls",
			"call1:" + spaced, `call2:{"invalid_arguments":"{\"command\": "}`, "tool1:ran 1", "tool2:ran 2",
		})
		equal(t, last.Tools(), []string{"shell"})
		equal(t, last.Header.Get("Authorization"), "Bearer "+gw.Key)
		equal(t, strings.Contains(string(last.Body), `_tokens":77,`), true)
	})
}

func TestConnectionsAreReused(t *testing.T) {
	eachSurface(t, func(t *testing.T, surface gw.Surface) {
		g := gw.Start(t, slices.Repeat([]gw.Reply{gw.Says("a")}, 10)...)
		s, peers := open(t, g.Config(surface)), map[string]bool{}
		for i := range 10 {
			s.mustStep(t)
			peers[g.Requests()[i].Peer] = true
		}
		if len(peers) > 3 { // a loaded machine may miss the end of a body
			t.Errorf("ten steps took %d connections", len(peers))
		}
	})
}

func TestATruncatedResponseHasNoCalls(t *testing.T) {
	eachSurface(t, func(t *testing.T, surface gw.Surface) {
		g := gw.Start(t, gw.Reply{Reasoning: "alone", Calls: []gw.Call{gw.Shell("1", "ls")}, Truncated: true}, gw.Says("a"))
		var options []string
		if surface == gw.Responses {
			options = append(options, `"reasoningReplay": "encrypted"`)
		}
		s := open(t, g.Config(surface, options...))
		response := s.mustStep(t)
		equal(t, response.Stop, provider.StopMaxTokens)
		equal(t, len(response.Items), 0)
		s.mustStep(t)
		equal(t, strings.Contains(string(g.Requests()[1].Body), "_tokens"), false)
	})
}

func TestReasoningIsReplayedUntilItExpires(t *testing.T) {
	thinks := func(id string) gw.Reply {
		return gw.Reply{Reasoning: "sealed" + id, Calls: []gw.Call{gw.Shell(id, "ls")}}
	}
	g := gw.Start(t, thinks("1"), thinks("2"), thinks("3"), thinks("4"), thinks("5"), thinks("6"), thinks("7"))
	encrypted := g.Config(gw.Responses, `"reasoningReplay": "encrypted", "reasoningReplayMaxAge": 120000`)
	s := open(t, encrypted)
	for range 4 {
		s.mustStep(t)
		s.now = s.now.Add(time.Minute)
	}
	equal(t, g.Requests()[2].Texts(gw.Reasoning), []string{"sealed1", "sealed2"})
	equal(t, g.Requests()[3].Texts(gw.Reasoning), []string{"sealed2", "sealed3"})
	equal(t, g.Requests()[2].Entries()[2].Kind, gw.Reasoning)
	equal(t, strings.Contains(string(g.Requests()[0].Body), `"include":["reasoning.encrypted_content"]`), true)
	equal(t, s.text, "")

	s.Client = open(t, encrypted, `{"model": "test/another"}`).Client
	s.mustStep(t)
	equal(t, len(g.Requests()[4].Texts(gw.Reasoning)), 0)

	off := open(t, g.Config(gw.Responses))
	off.mustStep(t)
	off.mustStep(t)
	equal(t, strings.Contains(string(g.Requests()[6].Body), "reasoning"), false)
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	const piece = `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":%q,"function":{"name":%q,"arguments":%q}}]}}]}` + "\n\n"
	g := gw.Start(t, gw.Reply{Raw: fmt.Sprintf(piece+piece+piece+piece, "a", "shell", "[1", "a", "shell", "]", "b", "read", "[2", "", "", "]") +
		`data: {"choices":[{"delta":{},"finish_reason":"tool_calls"}]}` + "\n\ndata: [DONE]\n\n"})
	equal(t, open(t, g.Config(gw.Chat)).mustStep(t).Calls(), []provider.ToolCall{{ID: "a", Name: "shell", Arguments: "[1]"}, {ID: "b", Name: "read", Arguments: "[2]"}})
}

func TestAnAssistantsPhaseIsSentBack(t *testing.T) {
	const message = `{"type":"message","role":"assistant",%s"content":[{"type":"output_text","text":%q}]}`
	output := fmt.Sprintf(message+","+message+","+message, `"phase":"commentary",`, "a", `"phase":null,`, "b", `"phase":"final_answer",`, "c")
	g := gw.Start(t, gw.Reply{Raw: `data: {"type":"response.completed","response":{"output":[` + output + "]}}\n\n"}, gw.Says("done"))
	s := open(t, g.Config(gw.Responses))
	s.mustStep(t)
	s.AddUser("go on")
	s.mustStep(t)
	var request struct{ Input []map[string]any }
	equal(t, json.Unmarshal(g.Requests()[1].Body, &request), nil)
	equal(t, request.Input[1:4], []map[string]any{
		{"role": "assistant", "content": "a", "phase": "commentary"},
		{"role": "assistant", "content": "b"},
		{"role": "assistant", "content": "c", "phase": "final_answer"},
	})
}

// canned answers every request without a network.
type canned struct{ last *http.Request }

func (c *canned) RoundTrip(r *http.Request) (*http.Response, error) {
	c.last = r
	const event = `data: {"type":"x","delta":{}}` + "\n\n" +
		`data: {"type":"response.completed","response":{"output":[{"type":"message","content":[{"refusal":"no"}]}]}}` + "\n\n"
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(event))}, nil
}

func TestBuiltInProvider(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	if _, err := provider.New(load(t, `{"model": "openai/m"}`), ""); err == nil || !strings.Contains(err.Error(), "has no key") {
		t.Errorf("got %v", err)
	}
	t.Setenv("OPENAI_API_KEY", "not-a-real-key\n")
	s, transport := open(t, `{"model": "openai/m"}`), &canned{}
	s.Transport = transport
	equal(t, s.mustStep(t).Stop, provider.StopRefused)
	equal(t, s.text, "no")
	equal(t, transport.last.URL.String(), "https://api.openai.com/v1/responses")
	equal(t, transport.last.Header.Get("Authorization"), "Bearer not-a-real-key")
}

func TestWhichKeyIsSent(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "for-another-provider")
	t.Setenv("EMPTY", "")
	t.Setenv("SECOND", "second")
	for members, want := range map[string]string{
		`"env": []`: "", `"env": ["EMPTY", "SECOND"]`: "Bearer second",
		`"env": ["SECOND"], "options": {"apiKey": ""}`: "", `"env": ["SECOND"], "options": {"apiKey": "k"}`: "Bearer k",
	} {
		g := gw.Start(t, gw.Says("a"))
		open(t, `{"model": "test/m"}`, settings(`"options": {"baseURL": "`+g.URL+`/"}`), settings(members)).mustStep(t)
		equal(t, g.Requests()[0].Header.Get("Authorization"), want)
		equal(t, g.Requests()[0].Surface, gw.Chat)
	}
}

// BenchmarkTurn is Zuno's own share of 100 steps that each add 4 KiB.
func BenchmarkTurn(b *testing.B) {
	output := strings.Repeat("a line of text\n", 273)
	for b.Loop() {
		s := open(b, `{"model": "test/m"}`, settings(`"surface": "responses", "options": {"baseURL": "http://127.0.0.1:1"}`))
		s.Transport = &canned{}
		for range 100 {
			s.mustStep(b)
			s.AddResult("c", output)
		}
	}
}
