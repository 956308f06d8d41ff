package agent

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	g "zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

// Each fault strikes the second step, so that there is a call that could run twice.
func TestFaultsEndClearlyAndRunNothingTwice(t *testing.T) {
	broken := func(fault g.Fault) g.Reply {
		return g.Reply{Calls: []g.Call{count("whole"), count("half")}, Fault: fault}
	}
	recovered := []g.Reply{g.Calls(count("second")), g.Says("ok")}
	const once = `"max_attempts": 1`
	for name, c := range map[string]struct {
		option, retry string
		flags         []string
		replies       []g.Reply
		recovers      bool
		message       string
	}{
		"header timeout":  {option: `"headerTimeout": 2000`, retry: once, replies: []g.Reply{broken(g.StallHeaders)}, message: "headerTimeout"},
		"chunk timeout":   {option: `"chunkTimeout": 2000`, retry: once, replies: []g.Reply{broken(g.Stall)}, message: "chunkTimeout"},
		"request timeout": {option: `"timeout": 2000`, retry: once, replies: []g.Reply{broken(g.Drip)}, message: "zuno: provider_timeout: "},
		"429":             {replies: []g.Reply{{Status: 429, Header: http.Header{"Retry-After": {"1"}}}}, recovers: true, message: "attempt 2 of 3 in 1s"},
		"5xx once":        {replies: []g.Reply{g.Status(502)}, recovers: true, message: "zuno: retry: provider_failed: "},
		"5xx always":      {replies: slices.Repeat([]g.Reply{g.Status(500)}, 3), message: "zuno: provider_failed: "},
		"cut once":        {replies: []g.Reply{broken(g.Cut)}, recovers: true, message: "zuno: retry: upstream_stream_incomplete: "},
		"cut late":        {retry: once, replies: []g.Reply{broken(g.CutLate)}, message: "zuno: upstream_stream_incomplete: "},
		"recovery window": {retry: `"recovery_window_ms": 2000`, replies: []g.Reply{g.Status(503), broken(g.Stall)}, message: "zuno: recovery_window_exceeded: "},
		"401":             {replies: []g.Reply{{Status: 401, ErrorMessage: "bad key " + g.Key}}, message: "zuno: provider_unauthorized: "},
		"context length":  {replies: []g.Reply{{Status: 400, ErrorCode: "context_length_exceeded"}}, message: "zuno: context_length_exceeded: "},
		"max tokens":      {replies: []g.Reply{{Calls: []g.Call{count("whole")}, Truncated: true}}, message: "zuno: max_tokens: "},
		"step limit":      {flags: []string{"--max-steps", "1"}, message: "zuno: max_turn_requests: "},
	} {
		for _, surface := range []g.Surface{g.Responses, g.Chat} {
			h.EachNamed(t, name+"/"+string(surface), func(_ *testing.T, w *h.World) {
				replies, code, ran := append([]g.Reply{g.Calls(count("first"))}, c.replies...), 1, "first\n"
				if c.recovers {
					replies, code, ran = append(replies, recovered...), 0, "first\nsecond\n"
				}
				gateway := g.Start(w.T, replies...)
				w.Write(globalFile, gateway.Config(surface))
				w.Env["ZUNO_CONFIG_CONTENT"] = `{"provider": {"test": {"options": {` + c.option + `}, "retry": {` + c.retry + `}}}}`
				result := turn(w, c.flags...).WantCode(code)
				if h.WantIn(w.T, result.Stderr, c.message); !c.recovers {
					h.WantIn(w.T, result.Stderr, "zuno: hint: ")
				}
				h.WantNotIn(w.T, result.Stderr, g.Key)
				wantEqual(w, "ran", w.Read("ran"), ran)
				wantEqual(w, "requests", len(gateway.Requests()), len(replies))
			})
		}
	}
}

func TestResponseThatRepeatsAnIDRunsNothing(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		script(w, g.Calls(count("a"), count("a")))
		h.WantIn(w.T, turn(w).WantCode(1).Stderr, "zuno: invalid_response: ")
		wantEqual(w, "ran", w.Read("ran"), "")
	})
}

func TestRefusalIsLeftOutOfTheConversation(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		filtered := g.Reply{Raw: `data: {"choices":[{"index":0,"delta":{},"finish_reason":"content_filter"}]}` + "\n\ndata: [DONE]\n\n"}
		gateway := g.Start(w.T, filtered, filtered, g.Says("ok"))
		w.Write(globalFile, gateway.Config(g.Chat))
		h.WantIn(w.T, turn(w).WantCode(1).Stderr, "zuno: refusal: ")
		w.Run("sh", "-c", `printf '/ask refused\n/ask reworded\n' | zuno`).WantCode(0)
		wantEqual(w, "history", strings.Join(last(w, gateway).Texts(g.User), ","), "reworded")
	})
}

func TestReasoningIsReplayedUntilItExpiresAndNeverShown(t *testing.T) {
	for age, replayed := range map[string]bool{"600000": true, "1": false} {
		h.EachNamed(t, age, func(_ *testing.T, w *h.World) {
			gateway := g.Start(w.T, g.Reply{Reasoning: h.Canary, Calls: []g.Call{count("a")}},
				g.Reply{Calls: []g.Call{count("b")}, Before: func(g.Request) { time.Sleep(5 * time.Millisecond) }}, g.Says("ok"))
			w.Write(globalFile, gateway.Config(g.Responses, `"reasoningReplay": "encrypted"`, `"reasoningReplayMaxAge": `+age))
			result := turn(w, "--format", "json").WantCode(0)
			h.WantNotIn(w.T, result.Stdout+result.Stderr, h.Canary)
			wantEqual(w, "replayed", slices.Contains(last(w, gateway).Texts(g.Reasoning), h.Canary), replayed)
			wantEqual(w, "ran", w.Read("ran"), "a\nb\n")
		})
	}
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		elsewhere := g.Start(w.T)
		script(w, g.Reply{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {elsewhere.URL + "/responses"}}})
		h.WantIn(w.T, turn(w).WantCode(1).Stderr, "zuno: provider_redirected: ")
		wantEqual(w, "requests elsewhere", len(elsewhere.Requests()), 0)
	})
}
