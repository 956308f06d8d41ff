package provider

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"zuno/pkg/internal/run/config/providers"
)

// chat is the Chat Completions protocol.
type chat struct{}

const endOfChat = "[DONE]"

type chatMessage struct {
	Role    string     `json:"role"`
	Content *string    `json:"content,omitempty"`
	Calls   []chatCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func (chat) path() string { return "chat/completions" }

func (chat) request(m providers.Model, c *Conversation) (members any, list string, first []fragment) {
	type tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	request := struct {
		Model     string          `json:"model"`
		Stream    bool            `json:"stream"`
		Options   map[string]bool `json:"stream_options"`
		MaxTokens int64           `json:"max_completion_tokens,omitempty"`
		Tools     []tool          `json:"tools,omitempty"`
	}{Model: m.Name, Stream: true, Options: map[string]bool{"include_usage": true}, MaxTokens: m.MaxTokens}
	for _, t := range c.Tools {
		request.Tools = append(request.Tools, tool{"function", functionOf(t)})
	}
	if c.Instructions != "" {
		first = append(first, fragmentOf(chatMessage{Role: "system", Content: &c.Instructions}))
	}
	return request, "messages", first
}

func (chat) message(m *message) []fragment {
	if m.result != nil {
		return []fragment{fragmentOf(chatMessage{Role: "tool", Content: &m.result.output, CallID: m.result.callID})}
	}
	if len(m.blocks) > 0 {
		return []fragment{userMessage("text", m.blocks)}
	}
	output, reply := Response{Items: m.output}, chatMessage{Role: "assistant"}
	for _, call := range output.Calls() {
		reply.Calls = append(reply.Calls, chatCall{call.ID, "function", chatFunction{call.Name, call.Arguments}})
	}
	if text := output.Text(); text != "" {
		reply.Content = &text
	} else if reply.Calls == nil {
		return nil
	}
	return []fragment{fragmentOf(reply)}
}

func (chat) decoder(onText func(string)) decoder {
	return &chatDecoder{onText: onText, calls: map[int]*partialCall{}}
}

type partialCall struct {
	index     int
	id, name  string
	arguments strings.Builder
}

type chatDecoder struct {
	onText  func(string)
	text    strings.Builder
	calls   map[int]*partialCall // the latest of each index
	all     []*partialCall
	reason  string
	refused bool
	usage   Usage
}

func (d *chatDecoder) event(data []byte) (*Response, error) {
	if string(data) == endOfChat {
		return d.finish()
	}
	var chunk struct {
		Error   *apiError
		Choices []struct {
			Reason string `json:"finish_reason"`
			Delta  struct {
				Content, Refusal string
				Calls            []struct {
					Index int
					chatCall
				} `json:"tool_calls"`
			}
		}
		Usage *struct {
			Input  int64 `json:"prompt_tokens"`
			Output int64 `json:"completion_tokens"`
		}
	}
	if err := decode(data, &chunk); err != nil {
		return nil, err
	}
	if chunk.Error != nil {
		return nil, chunk.Error
	}
	if chunk.Usage != nil {
		d.usage = Usage{chunk.Usage.Input, chunk.Usage.Output}
	}
	if len(chunk.Choices) == 0 {
		return nil, nil
	}
	delta := chunk.Choices[0].Delta
	d.reason, d.refused = cmp.Or(chunk.Choices[0].Reason, d.reason), d.refused || delta.Refusal != ""
	d.text.WriteString(delta.Content + delta.Refusal)
	d.onText(delta.Content + delta.Refusal)
	for _, piece := range delta.Calls {
		call := d.calls[piece.Index]
		// Some gateways give every call the index 0, so a new ID starts a call too.
		if call == nil || piece.ID != "" && call.id != "" && piece.ID != call.id && piece.Function.Name != "" {
			call = &partialCall{index: piece.Index}
			d.calls[piece.Index], d.all = call, append(d.all, call)
		}
		call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
		call.arguments.WriteString(piece.Function.Arguments)
	}
	return nil, nil
}

func (d *chatDecoder) finish() (*Response, error) {
	response := &Response{[]Item{{Text: d.text.String()}}, StopDone, d.usage}
	switch {
	case d.reason == "":
		return nil, io.EOF
	case d.refused || d.reason == "content_filter":
		response.Stop = StopRefused
	case d.reason == "length":
		response.Stop = StopMaxTokens
	case d.reason != "stop" && d.reason != "tool_calls":
		return nil, &apiError{message: "the response ended with the reason " + d.reason}
	}
	slices.SortStableFunc(d.all, func(a, b *partialCall) int { return cmp.Compare(a.index, b.index) })
	for _, call := range d.all {
		response.Items = append(response.Items, Item{Call: &ToolCall{call.id, call.name, call.arguments.String()}})
	}
	return response, nil
}
