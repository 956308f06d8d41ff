package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"zuno/pkg/internal/model/provider"
	"zuno/pkg/policy"
	gw "zuno/pkg/tests/internal/gateway"
)

func faulty(fault gw.Fault) gw.Reply {
	return gw.Reply{Text: "first try", Calls: []gw.Call{gw.Shell("1", "echo a"), gw.Shell("2", "echo b")}, Fault: fault}
}

func limited(retryAfter string) gw.Reply {
	return gw.Reply{Status: 429, Header: http.Header{"Retry-After": {retryAfter}}}
}

func (s *session) mustFail(t *testing.T, code policy.Code, says string) {
	t.Helper()
	response, err := s.step(t)
	typed, ok := errors.AsType[*policy.Error](err)
	if !ok || response != nil {
		t.Fatalf("got %+v, %v", response, err)
	}
	said := typed.Error() + "\n" + strings.Join(typed.Hints, "\n")
	if typed.Code != code || code.ExitCode() != 1 || len(typed.Hints) == 0 || !strings.Contains(said, says) ||
		strings.Contains(said, gw.Key[:12]) || strings.Contains(said, "\x1b") || len(said) > 1500 {
		t.Errorf("got %q, want %s with %q", said, code, says)
	}
}

func TestFailures(t *testing.T) {
	html := http.Header{"Content-Type": {"text/html"}}
	for name, c := range map[string]struct {
		reply    gw.Reply
		attempts int
		code     policy.Code
		says     string
	}{
		"401":             {gw.Reply{Status: 401, ErrorMessage: "bad \x1b[2Jkey " + gw.Key}, 1, policy.ProviderUnauthorized, "options.apiKey"},
		"key at the cut":  {gw.Reply{Status: 400, Raw: strings.Repeat("x", 485) + gw.Key + strings.Repeat("y", 1<<20)}, 1, policy.ProviderRejected, "xxx"},
		"404":             {gw.Reply{Status: 404, Raw: `{"error": "no such model"}`}, 1, policy.ProviderRejected, "no such model"},
		"429":             {gw.Status(429), 3, policy.ProviderRateLimited, "attempt 3 of 3"},
		"quota":           {gw.Reply{Status: 429, ErrorCode: "insufficient_quota"}, 1, policy.ProviderRejected, "quota"},
		"stale reasoning": {gw.Reply{Status: 400, ErrorCode: "invalid_encrypted_content"}, 1, policy.ProviderRejected, "reasoningReplayMaxAge"},
		"503":             {gw.Reply{Status: 503, Raw: "<p>down", Header: html}, 3, policy.ProviderFailed, "503"},
		"context":         {gw.Reply{Status: 400, ErrorCode: "context_length_exceeded"}, 1, policy.ContextLengthExceeded, "new conversation"},
		"context, late":   {gw.Reply{Fault: gw.Fail, ErrorCode: "context_length_exceeded"}, 1, policy.ContextLengthExceeded, "mid-stream"},
		"projection":      {gw.Reply{Status: 502, ErrorCode: "unsupported_content_block_projection"}, 1, policy.UnsupportedContentBlockProjection, "never reorders"},
		"cut in a call":   {faulty(gw.Cut), 3, policy.StreamIncomplete, "no tool call"},
		"ended in a call": {faulty(gw.End), 3, policy.StreamIncomplete, "no tool call"},
		"cut at the end":  {faulty(gw.CutLate), 3, policy.StreamIncomplete, "no tool call"},
		"error event":     {gw.Reply{Fault: gw.Fail, ErrorMessage: "oops " + gw.Key}, 3, policy.ProviderFailed, "oops"},
		"a web page":      {gw.Reply{Raw: "<html>", Header: html}, 1, policy.InvalidResponse, "text/html"},
		"not JSON":        {gw.Reply{Raw: "data: {\n\n"}, 1, policy.InvalidResponse, "not as expected"},
		"one ID twice":    {gw.Calls(gw.Shell("1", "a"), gw.Shell("1", "a")), 1, policy.InvalidResponse, "ID"},
		"a long wait":     {limited("3600"), 1, policy.RecoveryWindowExceeded, "due in 1h"},
		"two waits":       {limited("100"), 2, policy.RecoveryWindowExceeded, "provider_rate_limited"},
	} {
		t.Run(name, func(t *testing.T) {
			eachSurface(t, func(t *testing.T, surface gw.Surface) {
				g := gw.Start(t, slices.Repeat([]gw.Reply{c.reply}, c.attempts)...)
				open(t, g.Config(surface)).mustFail(t, c.code, c.says)
				equal(t, len(g.Requests()), c.attempts)
			})
		})
	}
}

func TestResponsesErrorEvents(t *testing.T) {
	for _, event := range []string{
		`{"type":"error","code":"invalid_prompt","message":"no good"}`,
		`{"type":"error","error":{"type":"invalid_request_error","code":400,"message":"no good"}}`,
		`{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":"no good"}}}`,
	} {
		g := gw.Start(t, gw.Reply{Raw: "data: " + event + "\n\n"})
		open(t, g.Config(gw.Responses)).mustFail(t, policy.ProviderRejected, "no good")
	}
}

func TestTimeouts(t *testing.T) {
	eachSurface(t, func(t *testing.T, surface gw.Surface) {
		for option, fault := range map[string]gw.Fault{"headerTimeout": gw.StallHeaders, "chunkTimeout": gw.Stall, "timeout": gw.Drip} {
			g := gw.Start(t, faulty(fault), faulty(fault))
			s := open(t, g.Config(surface, `"`+option+`": 30`), settings(`"retry": {"max_attempts": 2}`))
			s.mustFail(t, policy.ProviderTimeout, "options."+option)
			equal(t, len(s.retries), 1)
		}
	})
}

func TestTheWindowEndsARetryInFlight(t *testing.T) {
	g := gw.Start(t, gw.Status(500), faulty(gw.Drip))
	open(t, g.Config(gw.Chat), settings(`"retry": {"recovery_window_ms": 50}`)).mustFail(t, policy.RecoveryWindowExceeded, "500")
}

func TestRecovery(t *testing.T) {
	eachSurface(t, func(t *testing.T, surface gw.Surface) {
		g := gw.Start(t, limited("7"), limited("Tue, 01 Jan 2030 00:00:20 GMT"), faulty(gw.Cut),
			gw.Reply{Text: "again", Calls: []gw.Call{gw.Shell("3", "ls")}})
		s := open(t, g.Config(surface), settings(`"retry": {"max_attempts": 4}`))
		response := s.mustStep(t)
		equal(t, []any{s.text, response.Text(), len(response.Calls())}, []any{"||first try|again", "again", 1})
		equal(t, []time.Duration{s.retries[0].Wait, s.retries[1].Wait}, []time.Duration{7 * time.Second, 13 * time.Second})
		if last := s.retries[2]; !last.Discarded || s.retries[0].Discarded || last.Attempt != 4 || (last.Wait-8*time.Second).Abs() > 1600*time.Millisecond {
			t.Errorf("got %+v", s.retries)
		}
		equal(t, g.Requests()[3].Body, g.Requests()[0].Body)
	})
}

func TestNoRedirectIsFollowed(t *testing.T) {
	other := gw.Start(t)
	for _, status := range []int{301, 302, 307, 308} {
		g := gw.Start(t, gw.Reply{Status: status, Header: http.Header{"Location": {other.URL + "/responses?key=" + gw.Key}}})
		open(t, g.Config(gw.Responses)).mustFail(t, policy.ProviderRedirected, other.URL)
	}
	equal(t, len(other.Requests()), 0)
}

type refusing struct{}

func (refusing) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("connection refused")
}

func TestUnreachable(t *testing.T) {
	s := open(t, `{"model": "test/m"}`, settings(`"options": {"baseURL": "http://me:`+gw.Key+`@gateway.test/v1"}`))
	s.Transport = refusing{}
	s.mustFail(t, policy.ProviderUnreachable, "gateway.test/v1: connection refused")
	equal(t, len(s.retries), 2)
}

func TestCancellation(t *testing.T) {
	for _, reply := range []gw.Reply{faulty(gw.Stall), limited("170")} {
		client, err := provider.New(load(t, gw.Start(t, reply).Config(gw.Responses)), "")
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		_, err = client.Step(ctx, &provider.Conversation{}, func(provider.Event) { cancel() })
		cancel()
		equal(t, err, context.Canceled)
	}
}

func TestAStatusOverrulesTheCompletedEvent(t *testing.T) {
	for _, status := range []string{"incomplete", "failed"} {
		reply := gw.Reply{Raw: `data: {"type":"response.completed","response":{"status":"` + status +
			`","output":[{"type":"function_call","call_id":"a","name":"shell","arguments":"{}"}]}}` + "\n\n"}
		open(t, gw.Start(t, reply, reply, reply).Config(gw.Responses)).mustFail(t, policy.ProviderFailed, "mid-stream")
	}
}

func TestAKeyInTheQueryIsNotQuoted(t *testing.T) {
	g := gw.Start(t, gw.Reply{Status: 400, ErrorMessage: "version 1 knows no key plain-words"})
	open(t, g.Config(gw.Chat), settings(`"options": {"baseURL": "`+g.URL+`?v=1&key=plain-words"}`)).
		mustFail(t, policy.ProviderRejected, "version 1 knows no key [REDACTED: credential]")
}
