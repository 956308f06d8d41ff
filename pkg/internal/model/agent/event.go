package agent

import (
	"context"
	"encoding/json"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/policy"
)

// Event is something that happens in a turn: a [Text], [ToolStarted],
// [ToolFinished], [Retry] or [Warning]. Its text may hold any character.
type Event interface {
	// Kind is the event's name in JSON.
	Kind() string
}

// Text is the next piece of the model's answer, redacted.
type Text struct {
	Text string `json:"text"`
}

// Call is one use of a tool.
type Call struct {
	// ID is unique in its [Chat], whatever the model calls it.
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Title says in a line what the call does. It is redacted.
	Title string `json:"title"`
}

// ToolStarted comes before a call goes to the gates, so before any approval.
type ToolStarted struct{ Call }

// ToolFinished follows every [ToolStarted], with what the model is told.
type ToolFinished struct {
	Call
	Result string `json:"result"`
	// Failed means a refusal, an error or an exit code other than zero.
	Failed bool `json:"failed"`
	// Redacted means that a credential in the result was replaced.
	Redacted bool `json:"redacted,omitempty"`
	// Shell is set if a command ran.
	Shell *tools.ShellResult `json:"shell,omitempty"`
}

// Retry means that a request failed and will be sent again.
type Retry struct {
	// Text says what failed, and how long the wait is.
	Text string `json:"text"`
	// Discarded means that the [Text] of this step so far is void.
	Discarded bool `json:"discarded"`
}

// Notice is the retry as a person is told of it.
func (r Retry) Notice() string {
	if r.Discarded {
		return r.Text + "; the answer starts over"
	}
	return r.Text
}

// Warning is something that the user should know, and that does not end the turn.
type Warning struct {
	Text string `json:"text"`
}

// End is the last event of a stream whose turn stopped. See [Ending].
type End struct {
	StopReason Stop `json:"stopReason"`
}

// Failure is the last event of a stream whose turn failed. See [Ending].
type Failure struct {
	Error *policy.Error `json:"error"`
}

// Ending turns the result of [Chat.Turn] into an [End] or a [Failure]. Turn emits neither.
func Ending(stop Stop, err error) Event {
	if err != nil {
		return Failure{policy.AsError(err)}
	}
	return End{stop}
}

// Kind implements [Event].
func (End) Kind() string { return "end" }

// Kind implements [Event].
func (Failure) Kind() string { return "error" }

// Kind implements [Event].
func (Text) Kind() string { return "text" }

// Kind implements [Event].
func (ToolStarted) Kind() string { return "tool_started" }

// Kind implements [Event].
func (ToolFinished) Kind() string { return "tool_finished" }

// Kind implements [Event].
func (Retry) Kind() string { return "retry" }

// Kind implements [Event].
func (Warning) Kind() string { return "warning" }

// Stop is why a turn ended without an error.
type Stop uint8

// The reasons. Their names are those of the Agent Client Protocol.
const (
	EndTurn         Stop = iota // the model is done
	MaxTokens                   // its output was cut short
	MaxTurnRequests             // the step limit was reached
	Refusal                     // the model or its service declined
	Cancelled                   // the context ended
)

// Names implements [policy.Choice].
func (Stop) Names() []string {
	return []string{"end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"}
}

func (s Stop) String() string { return policy.Name(s) }

// MarshalText implements [encoding.TextMarshaler].
func (s Stop) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Toolset is tools from elsewhere, such as MCP servers. Each method is given the
// current agent, whose contract the tools must keep to.
type Toolset interface {
	// Definitions is called as a turn starts and after the agent changes. A name
	// that is taken is left out, with a warning, and an error is a warning too.
	Definitions(ctx context.Context, agent string) ([]tools.Definition, error)
	// Call runs a tool that was offered. The chat redacts the result.
	Call(ctx context.Context, agent, name string, arguments json.RawMessage) tools.Result
}

type callKey struct{}

// CallOf returns the call on whose behalf [runner.Conversation]'s Ask or a
// [Toolset]'s Call was given ctx.
func CallOf(ctx context.Context) (Call, bool) {
	call, ok := ctx.Value(callKey{}).(Call)
	return call, ok
}
