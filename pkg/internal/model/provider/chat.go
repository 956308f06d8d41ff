package provider

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"slices"
	"strings"
)

// chat is the Chat Completions protocol.
type chat struct{}

const endOfChat = "[DONE]"

type chatMessage struct {
	Role    string     `json:"role"`
	Content *string    `json:"content,omitempty"`
	Calls   []chatCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	thinking
}

type chatCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function chatFunction    `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func (chat) path() string { return "chat/completions" }

func (chat) request(client *Client, c *Conversation) (members any, list string, first []fragment) {
	m := client.settings
	type tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	request := struct {
		Model               string `json:"model"`
		Stream              bool   `json:"stream"`
		MaxTokens           int64  `json:"max_tokens,omitempty"`
		MaxCompletionTokens int64  `json:"max_completion_tokens,omitempty"`
		Tools               []tool `json:"tools,omitempty"`
	}{Model: m.Name, Stream: true, MaxTokens: m.MaxTokens}
	if client.refusesMaxTokens.Load() {
		request.MaxTokens, request.MaxCompletionTokens = 0, m.MaxTokens
	}
	for _, t := range c.Tools {
		request.Tools = append(request.Tools, tool{"function", functionOf(t)})
	}
	if c.Instructions != "" {
		first = append(first, fragmentOf(chatMessage{Role: "system", Content: &c.Instructions}))
	}
	return request, "messages", first
}

func (chat) message(m *message, model string) []fragment {
	if m.result != nil {
		return []fragment{fragmentOf(chatMessage{Role: "tool", Content: &m.result.output, CallID: m.result.callID})}
	}
	if len(m.blocks) > 0 {
		return []fragment{userMessage("text", m.blocks)}
	}
	output, reply := Response{Items: m.output}, chatMessage{Role: "assistant"}
	if m.model == model {
		reply.thinking = m.thinking
	}
	for _, item := range m.output {
		if item.Call == nil {
			continue
		}
		call := item.Call.forHistory()
		sent := chatCall{ID: call.ID, Type: "function", Function: chatFunction{call.Name, call.Arguments}}
		if m.model == model {
			sent.Extra = item.extra
		}
		reply.Calls = append(reply.Calls, sent)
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
	extra     json.RawMessage
}

// callPiece is a part of a call in a stream.
type callPiece struct {
	Index *int
	chatCall
}

// follows reports whether p starts a call after the one that has its index. Some
// gateways give every call the index 0, and Gemini gives none, nor always an ID.
func (p callPiece) follows(call *partialCall) bool {
	if p.ID != "" && call.id != "" {
		return p.Function.Name != "" && p.ID != call.id
	}
	return p.Function.Name != "" && call.name != "" && p.Index == nil
}

type chatDecoder struct {
	onText   func(string)
	text     strings.Builder
	calls    map[int]*partialCall // the latest of each index
	all      []*partialCall
	reason   string
	refused  bool
	thinking thinkingBuilder
}

func (d *chatDecoder) event(data []byte) (*Response, error) {
	if string(data) == endOfChat {
		return d.end()
	}
	var chunk struct {
		Error   *apiError
		Choices []struct {
			Reason string `json:"finish_reason"`
			Error  *apiError
			Delta  struct {
				Content, Refusal string
				Calls            []callPiece `json:"tool_calls"`
				thinking
			}
		}
	}
	if err := decode(data, &chunk); err != nil {
		return nil, err
	}
	if chunk.Error != nil {
		return nil, chunk.Error
	}
	if len(chunk.Choices) == 0 {
		return nil, nil
	}
	if err := chunk.Choices[0].Error; err != nil {
		return nil, err
	}
	delta := chunk.Choices[0].Delta
	d.thinking.add(delta.thinking)
	d.reason, d.refused = cmp.Or(chunk.Choices[0].Reason, d.reason), d.refused || delta.Refusal != ""
	d.text.WriteString(delta.Content + delta.Refusal)
	d.onText(delta.Content + delta.Refusal)
	for _, piece := range delta.Calls {
		index := *cmp.Or(piece.Index, new(0))
		call := d.calls[index]
		if call == nil || piece.follows(call) {
			call = &partialCall{index: index}
			d.calls[index], d.all = call, append(d.all, call)
		}
		if !isEmpty(piece.Extra) {
			call.extra = piece.Extra
		}
		call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
		call.arguments.WriteString(piece.Function.Arguments)
	}
	return nil, nil
}

// end needs a finish_reason, but no [DONE], which some gateways leave out.
func (d *chatDecoder) end() (*Response, error) {
	response := &Response{Items: []Item{{Text: d.text.String()}}, Stop: StopDone, thinking: d.thinking.whole}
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
		id := cmp.Or(call.id, "call_"+rand.Text())
		response.Items = append(response.Items, Item{Call: &ToolCall{id, call.name, call.arguments.String()}, extra: call.extra})
	}
	return response, nil
}
