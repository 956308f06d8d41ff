package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/model/provider"
	"zuno/pkg/internal/model/tools"
	"zuno/pkg/policy"
)

// turn is one prompt's run of the loop.
type turn struct {
	*Chat
	emit func(Event)
	// instructedFor is the agent that the model's instructions and tools are for.
	instructedFor string
	// extra names the offered tools that are the [Toolset]'s.
	extra []string
}

// Turn sends a prompt, whose blocks stay apart, and works until the model stops.
// It calls emit on the caller's goroutine. The end of ctx ends any running
// command, and is [Cancelled], not an error. An error is a redacted *policy.Error.
//
// However a turn ends, another can follow. One that was refused, or that failed
// before the model answered, is left out of the history.
func (c *Chat) Turn(ctx context.Context, blocks []string, emit func(Event)) (Stop, error) {
	if err := CheckPrompt(blocks...); err != nil {
		return 0, err
	}
	redacted := make([]string, len(blocks))
	for i, block := range blocks {
		redacted[i] = c.runner.Redact(block)
	}
	if !slices.Equal(redacted, blocks) {
		emit(Warning{"the prompt holds what looks like a credential, which the model is not sent"})
	}
	before := c.history.Len()
	c.history.AddUser(redacted...)
	asked := c.history.Len()
	stop, err := (&turn{Chat: c, emit: emit}).loop(ctx)
	if err != nil && ctx.Err() != nil {
		return Cancelled, nil
	}
	if stop == Refusal || err != nil && c.history.Len() == asked {
		c.history.Truncate(before)
	}
	if err != nil {
		return 0, c.runner.RedactError(err)
	}
	return stop, nil
}

// CheckPrompt returns why [Chat.Turn] would not take these blocks, or nil.
func CheckPrompt(blocks ...string) error {
	switch text := strings.Join(blocks, ""); {
	case len(text) > MaxPrompt:
		return policy.Errorf(policy.UsageError, "the prompt is over %s", policy.FormatSize(MaxPrompt)).
			Hint("put long text in a file in the workspace, and name the file in the prompt")
	case strings.TrimSpace(text) == "":
		return policy.Errorf(policy.UsageError, "the prompt is empty").Hint("say what the model should do")
	}
	return nil
}

func (t *turn) loop(ctx context.Context) (Stop, error) {
	for range cmp.Or(t.options.MaxSteps, DefaultMaxSteps) {
		response, err := t.step(ctx)
		if err != nil {
			return 0, err
		}
		t.history.AddResponse(response)
		switch response.Stop {
		case provider.StopDone:
			return EndTurn, nil
		case provider.StopMaxTokens:
			return MaxTokens, nil
		case provider.StopRefused:
			return Refusal, nil
		case provider.StopToolCalls:
		}
		for _, call := range response.Calls() {
			t.history.AddResult(call.ID, t.answer(ctx, call))
		}
		if ctx.Err() != nil {
			return Cancelled, nil
		}
	}
	return MaxTurnRequests, nil
}

// step gets the model's next response, and emits its text on the way.
func (t *turn) step(ctx context.Context) (*provider.Response, error) {
	agent, client := t.current()
	if agent != t.instructedFor {
		if err := t.setInstructions(ctx, agent); err != nil {
			return nil, err
		}
	}
	// A textEmitter never fails.
	text := t.runner.RedactTo(textEmitter(t.emit))
	defer func() {
		if _ = text.Close(); text.Redacted() {
			t.emit(Warning{"a credential in the model's answer was redacted"})
		}
	}()
	return client.Step(ctx, &t.history, func(event provider.Event) {
		if retry := event.Retry; retry != nil {
			_ = text.Close()
			text = t.runner.RedactTo(textEmitter(t.emit))
			t.emit(Retry{Discarded: retry.Discarded, Text: t.runner.Redact(fmt.Sprintf("%v; attempt %d of %d in %v",
				retry.Cause, retry.Attempt, retry.MaxAttempts, retry.Wait.Round(time.Millisecond)))})
		} else {
			_, _ = text.Write([]byte(event.Text))
		}
	})
}

type textEmitter func(Event)

func (emit textEmitter) Write(text []byte) (int, error) {
	if len(text) > 0 {
		emit(Text{string(text)})
	}
	return len(text), nil
}

// answer runs a call if it may run, and returns what the model is told.
func (t *turn) answer(ctx context.Context, wanted provider.ToolCall) string {
	if ctx.Err() != nil {
		return "zuno: the turn was cancelled, so this call did not run"
	}
	box := tools.Box{Runner: t.runner, Agent: t.Agent(), Conversation: t.options.Conversation, Dir: t.options.Dir, Model: true}
	arguments := json.RawMessage(wanted.Arguments)
	t.calls++
	call := Call{ID: fmt.Sprintf("call-%d", t.calls), Tool: t.runner.Redact(wanted.Name), Title: box.Title(wanted.Name, arguments)}
	ctx = context.WithValue(ctx, callKey{}, call)

	t.emit(ToolStarted{call})
	var result tools.Result
	switch {
	// The ID alone will not do: some gateways number each response's calls afresh.
	case t.made[wanted]:
		result = tools.Result{Failed: true, Text: "zuno: this call, with the same id, was made before, so it did not run again; its result is above. To run it afresh, change its id or its arguments"}
	case slices.Contains(t.extra, wanted.Name):
		result = t.options.Extra.Call(ctx, box.Agent, wanted.Name, arguments)
		result = result.WithRedaction(t.runner.Redact(result.Text))
	default:
		result = box.Call(ctx, wanted.Name, arguments)
	}
	t.made[wanted] = true
	t.emit(ToolFinished{Call: call, Result: result.Text, Failed: result.Failed, Redacted: result.Redacted, Shell: result.Shell})
	return result.Text
}
