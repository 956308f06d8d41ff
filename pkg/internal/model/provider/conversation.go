package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Tool describes a function that the model may call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	// ID is not empty, and no other call of the same response has it.
	ID, Name string
	// Arguments are the model's exact bytes, which need not be valid JSON.
	Arguments string
}

// forHistory returns c as it can be sent back. llama.cpp and Ollama parse every
// earlier call's arguments, and refuse the whole conversation over one that is no
// JSON object. A model's faulty text is kept inside one, for it to learn from.
func (c ToolCall) forHistory() ToolCall {
	c.Name = cmp.Or(c.Name, "unnamed")
	var members map[string]any
	switch err := json.Unmarshal([]byte(c.Arguments), &members); {
	case strings.TrimSpace(c.Arguments) == "":
		c.Arguments = "{}"
	case err != nil || members == nil:
		c.Arguments = string(fragmentOf(map[string]string{"invalid_arguments": c.Arguments}).json)
	case strings.Contains(strings.ToLower(c.Arguments), `\ud`):
		// Go reads half a surrogate pair as U+FFFD, where llama.cpp fails.
		if mended := string(fragmentOf(members).json); strings.Contains(mended, "\uFFFD") {
			c.Arguments = mended
		}
	}
	return c
}

// Reasoning is a model's encrypted thinking. It can be replayed, but not read.
type Reasoning struct {
	// Received is when it arrived.
	Received time.Time

	item  []byte // as the gateway sent it
	model string // the only PROVIDER/MODEL that it is replayed to
}

// Item is a piece of a model's output. One of its fields is set.
type Item struct {
	Text      string
	Call      *ToolCall
	Reasoning *Reasoning

	phase string          // of Text, which some models want back
	extra json.RawMessage // of Call: Gemini's signature
}

// Stop says why a model stopped.
type Stop string

// The reasons to stop. Only a response that ends in StopToolCalls has calls.
const (
	StopDone      Stop = "done"
	StopToolCalls Stop = "tool_calls"
	StopMaxTokens Stop = "max_tokens" // the output cap cut it short
	StopRefused   Stop = "refused"    // the model or a content filter declined
)

// Response is the output of a step whose stream completed.
type Response struct {
	Items []Item
	Stop  Stop

	thinking thinking
	model    string // the PROVIDER/MODEL that made it
}

// Text joins the response's text.
func (r *Response) Text() string {
	var text strings.Builder
	for _, item := range r.Items {
		text.WriteString(item.Text)
	}
	return text.String()
}

// Calls lists the response's tool calls, in order.
func (r *Response) Calls() (calls []ToolCall) {
	for _, item := range r.Items {
		if item.Call != nil {
			calls = append(calls, *item.Call)
		}
	}
	return calls
}

// Conversation is what a model is sent at each step. Its zero value is empty.
// It may move between clients, but is not safe for concurrent use.
type Conversation struct {
	// Instructions and Tools may change between steps.
	Instructions string
	Tools        []Tool

	messages []*message
}

// message is a user's blocks, a model's output, or a tool's result.
type message struct {
	blocks []string
	output []Item
	result *toolResult
	// These two go with output.
	thinking thinking
	model    string

	// encoded is kept, so that a step encodes only what is new.
	encoded   []fragment
	encodedBy *Client
}

type toolResult struct{ callID, output string }

// AddUser adds a user's message. Its blocks are sent apart, byte for byte.
func (c *Conversation) AddUser(blocks ...string) {
	c.messages = append(c.messages, &message{blocks: slices.Clone(blocks)})
}

// AddResponse adds a model's output. Each of its calls needs a result before
// the next step, also one that was refused or cancelled.
func (c *Conversation) AddResponse(r *Response) {
	c.messages = append(c.messages, &message{output: slices.Clone(r.Items), thinking: r.thinking, model: r.model})
}

// AddResult adds the outcome of the tool call with this ID.
func (c *Conversation) AddResult(callID, output string) {
	c.messages = append(c.messages, &message{result: &toolResult{callID, output}})
}

// Len counts what has been added.
func (c *Conversation) Len() int { return len(c.messages) }

// Truncate forgets what was added since [Conversation.Len] returned n.
func (c *Conversation) Truncate(n int) { c.messages = slices.Delete(c.messages, n, len(c.messages)) }
