package provider

import (
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/model/provider"
	"zuno/pkg/policy"
	gw "zuno/pkg/tests/internal/gateway"
)

func TestFaultyArgumentsDoNotEndTheConversation(t *testing.T) {
	eachSurface(t, func(t *testing.T, surface gw.Surface) {
		for made, replayed := range map[string]string{
			"": "{}", " \n": "{}", "{": `{"invalid_arguments":"{"}`, "null": `{"invalid_arguments":"null"}`,
			"[1]": `{"invalid_arguments":"[1]"}`, "{}{}": `{"invalid_arguments":"{}{}"}`,
			`{"a":"\uD83D"}`: "{\"a\":\"\uFFFD\"}", `{"a": "\ud83d\ude00"}`: `{"a": "\ud83d\ude00"}`,
		} {
			g := gw.Start(t, gw.Calls(gw.Call{ID: "1", Name: "shell", Arguments: made}), gw.Says("done"))
			s := open(t, g.Config(surface))
			equal(t, s.mustStep(t).Calls()[0].Arguments, made)
			s.mustStep(t)
			equal(t, g.Requests()[1].Texts(gw.ToolCall), []string{replayed})
		}
	})
}

func TestChatReasoningGoesBackToItsModelAlone(t *testing.T) {
	for _, dialect := range []gw.Dialect{gw.DeepSeek, gw.OpenRouter, gw.Gemini} {
		two := []gw.Call{gw.Shell("1", "ls"), gw.Shell("2", "pwd")}
		g := gw.Start(t, gw.Reply{Reasoning: "pondered \"é\"\n", Calls: two}, gw.Reply{Reasoning: "", Calls: two}, gw.Says("done"))
		g.Dialect = dialect
		s := open(t, g.Config(gw.Chat))
		equal(t, len(s.mustStep(t).Calls()), 2)
		s.mustStep(t)
		equal(t, s.mustStep(t).Stop, provider.StopDone)
		equal(t, s.text, "done")

		other := gw.Start(t, gw.Says("a"))
		s.Client = open(t, other.Config(gw.Chat), `{"model": "test/another"}`).Client
		s.mustStep(t)
		equal(t, strings.Contains(string(other.Requests()[0].Body), "pondered"), false)
	}
}

func TestTheOutputCapReachesEachService(t *testing.T) {
	for dialect, want := range map[gw.Dialect][]string{
		gw.Plain:  {"max_tokens", "max_tokens"},
		gw.OpenAI: {"max_tokens", "max_completion_tokens", "max_completion_tokens"},
	} {
		g := gw.Start(t, gw.Says("a"), gw.Says("a"), gw.Says("a"))
		g.Dialect = dialect
		s := open(t, g.Config(gw.Chat, `"maxTokens": 77`), settings(`"retry": {"max_attempts": 1}`))
		s.mustStep(t)
		s.mustStep(t)
		equal(t, len(g.Requests()), len(want))
		for i, request := range g.Requests() {
			equal(t, []int{strings.Count(string(request.Body), `"`+want[i]+`":77`), strings.Count(string(request.Body), "_tokens")}, []int{1, 1})
		}
	}
	refusal := gw.Reply{Status: 400, ErrorMessage: "max_completion_tokens is too large"}
	open(t, gw.Start(t, refusal, refusal).Config(gw.Chat, `"maxTokens": 77`)).mustFail(t, policy.ProviderRejected, "too large")
}

func TestAFinishedStreamNeedsNoDone(t *testing.T) {
	g := gw.Start(t, gw.Reply{Text: "all of it", Fault: gw.End})
	equal(t, open(t, g.Config(gw.Chat)).mustStep(t).Text(), "all of it")
}

func TestEachServicesErrors(t *testing.T) {
	const routed = `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":`
	for _, c := range []struct {
		status   int
		body     string
		attempts int
		code     policy.Code
		says     string
	}{
		{400, `{"error":{"code":400,"message":"too big","type":"exceed_context_size_error"}}`, 1, policy.ContextLengthExceeded, "new conversation"},
		{400, `[{"error":{"code":400,"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`, 1, policy.ContextLengthExceeded, "Request: The input"},
		{400, `[{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}]`, 1, policy.ProviderUnauthorized, "apiKey"},
		{400, routed + `"{\"error\":{\"message\":\"prompt is too long\"}}"}}}`, 1, policy.ContextLengthExceeded, "error: prompt is too long"},
		{400, routed + `{"message":"no tools with ` + gw.Key + `"}}}}`, 1, policy.ProviderRejected, "no tools with [REDACTED"},
		{402, `{"error":{"message":"Insufficient Balance","code":"invalid_request_error"}}`, 1, policy.ProviderRejected, "billing"},
		{400, `{"error":{"code":1214,"message":"bad"}}`, 1, policy.ProviderRejected, "(1214): bad\nthe gateway's log"},
		{404, `{"error":{"message":"model \"m\" not found"}}`, 1, policy.ProviderRejected, "check the model's name"},
		{0, `data: {"error":{"code":402,"message":"no credit"}}` + "\n\n", 1, policy.ProviderRejected, "(402): no credit\ncheck the account"},
		{0, `data: {"error":{"code":429,"message":"slow down"}}` + "\n\n", 3, policy.ProviderRateLimited, "slow down"},
		{0, `data: {"choices":[{"finish_reason":"error","error":{"code":502,"message":"gone"}}]}` + "\n\n", 3, policy.ProviderFailed, "(502): gone"},
	} {
		g := gw.Start(t, slices.Repeat([]gw.Reply{{Status: c.status, Raw: c.body}}, c.attempts)...)
		open(t, g.Config(gw.Chat)).mustFail(t, c.code, c.says)
		equal(t, len(g.Requests()), c.attempts)
	}
}
