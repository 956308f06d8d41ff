package httpapi

import (
	"context"
	"io"
	"net/http"
	"strings"

	"zuno/pkg/internal/model/agent"
	"zuno/pkg/internal/model/tools"
	"zuno/pkg/policy"
)

type promptRequest struct {
	Prompt   string `json:"prompt"`
	Agent    string `json:"agent"`
	MaxSteps int    `json:"maxSteps"`
	Stream   bool   `json:"stream"`
}

type promptResponse struct {
	agent.End
	Text      string        `json:"text"`
	Truncated bool          `json:"truncated"`
	Calls     []callSummary `json:"calls"`
	Warnings  []string      `json:"warnings"`
}

// callSummary leaves out the result, which only a stream has room for.
type callSummary struct {
	agent.Call
	Failed   bool `json:"failed"`
	Redacted bool `json:"redacted,omitempty"`
}

func (a *api) prompt(w http.ResponseWriter, r *http.Request) error {
	var body promptRequest
	release, err := a.readJSON(w, r, &body)
	defer release()
	if err != nil {
		return err
	}
	if err := a.checkPrompt(body); err != nil {
		return err
	}
	chat, err := agent.New(a.runner, agent.Options{Agent: body.Agent, MaxSteps: body.MaxSteps})
	if err != nil {
		return err
	}
	defer chat.Close()
	if body.Stream || wantsEvents(r) {
		out := &events{w: w}
		out.begin()
		send := func(event agent.Event) { _ = out.send(event.Kind(), event) } // a failure cancels the request's context
		send(agent.Ending(chat.Turn(r.Context(), []string{body.Prompt}, send)))
		return nil
	}
	response, err := collectTurn(r.Context(), chat, body.Prompt)
	if err == nil {
		writeJSON(w, http.StatusOK, response)
	}
	return err
}

func (a *api) checkPrompt(body promptRequest) error {
	if err := agent.CheckPrompt(body.Prompt); err != nil {
		return recoded(err, invalidRequest)
	}
	if body.MaxSteps < 0 || body.MaxSteps > agent.DefaultMaxSteps {
		return policy.Errorf(invalidRequest, `"maxSteps" cannot be %d`, body.MaxSteps).Hint("give 1 to %d, or leave it out", agent.DefaultMaxSteps)
	}
	return checkAgent(a.runner.Settings(), body.Agent)
}

// collectTurn runs a turn, and keeps what a client that wants no events is told.
func collectTurn(ctx context.Context, chat *agent.Chat, prompt string) (promptResponse, error) {
	response := promptResponse{Calls: []callSummary{}, Warnings: []string{}}
	text := tools.NewExcerpt(maxOutput)
	var step strings.Builder // a retry may still discard it
	stop, err := chat.Turn(ctx, []string{prompt}, func(event agent.Event) {
		switch event := event.(type) {
		case agent.Text:
			step.WriteString(event.Text)
		case agent.Retry:
			step.Reset()
		case agent.ToolFinished:
			if step.Len() > 0 {
				_, _ = io.WriteString(text, strings.TrimSuffix(step.String(), "\n")+"\n")
				step.Reset()
			}
			response.Calls = append(response.Calls, callSummary{event.Call, event.Failed, event.Redacted})
			if event.Shell != nil {
				response.Warnings = append(response.Warnings, event.Shell.Warnings...)
			}
		case agent.Warning:
			response.Warnings = append(response.Warnings, event.Text)
		}
	})
	if err != nil {
		if len(response.Calls) > 0 {
			err = policy.AsError(err).Hint("tool calls made before this: %d; `zuno audit list` shows them", len(response.Calls))
		}
		return response, err
	}
	_, _ = io.WriteString(text, step.String())
	response.StopReason, response.Text, response.Truncated = stop, text.String(), text.Truncated()
	return response, nil
}
