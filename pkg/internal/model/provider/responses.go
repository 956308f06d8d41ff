package provider

import (
	"cmp"
	"encoding/json"
	"io"
)

// responses is the Responses protocol.
type responses struct{}

func (responses) path() string { return "responses" }

func (responses) request(client *Client, c *Conversation) (any, string, []fragment) {
	m := client.settings
	type tool struct {
		Type string `json:"type"`
		function
		Strict bool `json:"strict"` // which would forbid optional arguments
	}
	request := struct {
		Model        string   `json:"model"`
		Stream       bool     `json:"stream"`
		Store        bool     `json:"store"`
		Instructions string   `json:"instructions,omitempty"`
		MaxTokens    int64    `json:"max_output_tokens,omitempty"`
		Include      []string `json:"include,omitempty"`
		Tools        []tool   `json:"tools,omitempty"`
	}{Model: m.Name, Stream: true, Instructions: c.Instructions, MaxTokens: m.MaxTokens}
	if m.ReplayReasoning {
		request.Include = []string{"reasoning.encrypted_content"}
	}
	for _, t := range c.Tools {
		request.Tools = append(request.Tools, tool{Type: "function", function: functionOf(t)})
	}
	return request, "input", nil
}

func (responses) message(m *message, _ string) (fragments []fragment) {
	type object map[string]string
	if m.result != nil {
		return []fragment{fragmentOf(object{"type": "function_call_output", "call_id": m.result.callID, "output": m.result.output})}
	}
	if len(m.blocks) > 0 {
		return []fragment{userMessage("input_text", m.blocks)}
	}
	for _, item := range m.output {
		switch {
		case item.Reasoning != nil:
			fragments = append(fragments, fragment{item.Reasoning.item, item.Reasoning})
		case item.Call != nil:
			call := item.Call.forHistory()
			fragments = append(fragments, fragmentOf(object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments}))
		default:
			text := object{"role": "assistant", "content": item.Text}
			if item.phase != "" {
				text["phase"] = item.phase
			}
			fragments = append(fragments, fragmentOf(text))
		}
	}
	return fragments
}

func (responses) decoder(onText func(string)) decoder { return &responsesDecoder{onText: onText} }

type responsesDecoder struct {
	onText  func(string)
	items   []Item
	refused bool
}

func (d *responsesDecoder) event(data []byte) (*Response, error) {
	if string(data) == endOfChat { // some gateways send this even after a broken stream
		return nil, nil
	}
	// The members stay raw, since an unknown event may give them any type.
	var event struct {
		Type                         string
		Delta, Item, Response, Error json.RawMessage
	}
	if err := decode(data, &event); err != nil {
		return nil, err
	}
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		var text string
		err := decode(event.Delta, &text)
		d.onText(text)
		return nil, err
	case "response.output_item.done":
		return nil, d.add(event.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return d.finish(event.Type, event.Response)
	}
	if event.Type == "error" || event.Type == "" && event.Error != nil {
		return nil, errorIn(data)
	}
	return nil, nil
}

// end is always too early, since a terminal event would have given the response.
func (*responsesDecoder) end() (*Response, error) { return nil, io.EOF }

func (d *responsesDecoder) add(raw json.RawMessage) error {
	var item struct {
		Type, Name, Arguments, Phase string
		CallID                       string `json:"call_id"`
		Encrypted                    string `json:"encrypted_content"`
		Content                      []struct{ Text, Refusal string }
	}
	if err := decode(raw, &item); err != nil {
		return err
	}
	switch item.Type {
	case "message":
		for _, part := range item.Content {
			d.items = append(d.items, Item{Text: part.Text + part.Refusal, phase: item.Phase})
			d.refused = d.refused || part.Refusal != ""
		}
	case "function_call":
		d.items = append(d.items, Item{Call: &ToolCall{item.CallID, item.Name, item.Arguments}})
	case "reasoning":
		if item.Encrypted != "" {
			d.items = append(d.items, Item{Reasoning: &Reasoning{item: raw}})
		}
	}
	return nil
}

func (d *responsesDecoder) finish(kind string, raw json.RawMessage) (*Response, error) {
	var final struct {
		Status     string
		Error      *apiError
		Output     []json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
	}
	if err := decode(raw, &final); err != nil {
		return nil, err
	}
	if kind == "response.failed" || final.Status == "failed" {
		return nil, cmp.Or(final.Error, &apiError{})
	}
	if len(d.items) == 0 { // the gateway announced none on the way
		for _, item := range final.Output {
			if err := d.add(item); err != nil {
				return nil, err
			}
		}
	}
	response := &Response{Items: d.items, Stop: StopDone}
	switch reason := final.Incomplete.Reason; {
	case d.refused || reason == "content_filter":
		response.Stop = StopRefused
	case reason == "max_output_tokens":
		response.Stop = StopMaxTokens
	case kind == "response.incomplete" || final.Status == "incomplete":
		return nil, &apiError{message: "the response is incomplete: " + cmp.Or(reason, "no reason given")}
	}
	return response, nil
}
