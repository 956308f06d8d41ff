package gateway

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
)

// Dialect is a service's departure from plain Chat Completions: what it adds to a
// stream, and which requests it refuses. Its replies have no faults.
type Dialect uint8

// The dialects.
const (
	Plain      Dialect = iota
	OpenAI             // a reasoning model, which refuses max_tokens
	DeepSeek           // wants reasoning_content back with the calls
	OpenRouter         // wants reasoning_details back, each block in one piece
	Gemini             // gives calls no index or ID, and wants the first one's extra_content back
)

// thinking is what an assistant's message must hold for a reply's reasoning.
func (d Dialect) thinking(reasoning string) (name string, value any) {
	switch d {
	case DeepSeek:
		return "reasoning_content", reasoning
	case OpenRouter:
		return "reasoning_details", []any{
			map[string]any{"type": "reasoning.text", "index": 0.0, "text": reasoning, "signature": "signed"},
			map[string]any{"type": "reasoning.encrypted", "index": 0.0, "data": "one"},
			map[string]any{"type": "reasoning.encrypted", "index": 0.0, "data": "two"},
		}
	case Gemini:
		return "extra_content", map[string]any{"google": map[string]any{"thought_signature": reasoning}}
	default:
		return "", nil
	}
}

// play sends a reply with no [DONE].
func (d Dialect) play(w io.Writer, reply Reply) {
	send := func(delta object, finish any) {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(object{"choices": []object{{"delta": delta, "finish_reason": finish}}})) // a client may leave
	}
	name, whole := d.thinking(reply.Reasoning)
	first, second := halves(reply.Reasoning)
	switch d {
	case DeepSeek:
		send(object{name: first}, nil)
		send(object{name: second}, nil)
		send(object{name: nil}, nil)
	case OpenRouter:
		text := object{"type": "reasoning.text", "index": 0}
		send(object{name: []object{with(text, object{"text": first, "signature": ""}), with(text, object{"text": second})}}, nil)
		send(object{name: []object{with(text, object{"signature": "signed"})}}, nil)
		send(object{name: whole.([]any)[1:]}, nil)
	default:
	}
	for i, call := range reply.Calls {
		piece := object{"index": i, "id": call.ID, "function": object{"name": call.Name, "arguments": call.Arguments}}
		if d == Gemini {
			if piece = (object{"id": "", "function": piece["function"]}); i == 0 {
				piece[name] = whole
			}
		}
		send(object{"tool_calls": []object{piece}}, nil)
	}
	send(object{"content": reply.Text}, "stop")
}

// refusal is why a real service would answer request number n with 400, or "".
func (g *Gateway) refusal(r Request, n int) string {
	if !g.checks {
		return ""
	}
	for _, text := range r.Texts(ToolCall) { // as llama.cpp and Ollama do
		var arguments object
		if json.Unmarshal([]byte(text), &arguments) != nil || arguments == nil {
			return "invalid tool call arguments"
		}
	}
	var body struct {
		MaxTokens int `json:"max_tokens"`
		Messages  []map[string]any
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err.Error()
	}
	if g.Dialect == OpenAI && body.MaxTokens != 0 {
		return "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
	}
	earlier := g.replies[:min(n, len(g.replies))]
	for _, holder := range body.Messages {
		if holder["role"] != "assistant" || len(earlier) == 0 {
			continue
		}
		name, want := g.Dialect.thinking(earlier[0].Reasoning)
		calls, hasCalls := holder["tool_calls"].([]any)
		if earlier = earlier[1:]; hasCalls && g.Dialect == Gemini {
			holder = calls[0].(map[string]any)
		}
		if hasCalls && !reflect.DeepEqual(holder[name], want) {
			return name + " must be passed back as it was sent"
		}
	}
	return ""
}

// standard returns a request without what the gateway's dialect adds to the SDK's types.
func (g *Gateway) standard(body []byte) []byte {
	name, _ := g.Dialect.thinking("")
	var request object
	if name == "" || json.Unmarshal(body, &request) != nil {
		return body
	}
	for _, message := range request["messages"].([]any) {
		calls, _ := message.(map[string]any)["tool_calls"].([]any)
		for _, holder := range append(calls, message) {
			delete(holder.(map[string]any), name)
		}
	}
	return []byte(encode(request))
}
