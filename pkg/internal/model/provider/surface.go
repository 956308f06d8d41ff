package provider

import (
	"bytes"
	"encoding/json"
)

// surface is a protocol.
type surface interface {
	path() string
	// request returns a request's members, but for the list of messages, whose
	// name it gives, and which starts with first.
	request(*Client, *Conversation) (members any, list string, first []fragment)
	// message encodes m for a PROVIDER/MODEL.
	message(m *message, model string) []fragment
	decoder(onText func(string)) decoder
}

// decoder builds a response from the events of one stream.
type decoder interface {
	// event returns the response once it is complete.
	event(data []byte) (*Response, error)
	// end returns the response of a stream that ended in good order, or [io.EOF].
	end() (*Response, error)
}

// fragment is an element of a request's list of messages.
type fragment struct {
	json      []byte
	reasoning *Reasoning // set if the fragment is replayed reasoning
}

func fragmentOf(value any) fragment {
	data, _ := json.Marshal(value) // made of strings, it cannot fail
	return fragment{json: data}
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func userMessage(partType string, blocks []string) fragment {
	parts := make([]textPart, len(blocks))
	for i, block := range blocks {
		parts[i] = textPart{partType, block}
	}
	return fragmentOf(struct {
		Role    string     `json:"role"`
		Content []textPart `json:"content"`
	}{"user", parts})
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

func functionOf(tool Tool) function { return function{tool.Name, tool.Description, tool.Schema} }

func decode(data []byte, into any) error {
	if err := json.Unmarshal(data, into); err != nil {
		return malformed("an event is not as expected: " + err.Error())
	}
	return nil
}

// encode splices the messages in as they are: the JSON encoder would scan them all again.
func (c *Client) encode(conversation *Conversation) ([]byte, error) {
	members, list, fragments := c.surface.request(c, conversation)
	head, err := json.Marshal(members)
	if err != nil {
		return nil, err
	}
	for _, m := range conversation.messages {
		if m.encodedBy != c {
			m.encoded, m.encodedBy = c.surface.message(m, c.Model), c
		}
		fragments = append(fragments, m.encoded...)
	}
	pieces, comma := [][]byte{head[:len(head)-1], []byte(`,"` + list + `":[`)}, []byte(nil)
	for _, f := range fragments {
		if f.reasoning == nil || c.replays(f.reasoning) {
			pieces, comma = append(pieces, comma, f.json), []byte(",")
		}
	}
	return bytes.Join(append(pieces, []byte("]}")), nil), nil
}

func (c *Client) replays(r *Reasoning) bool {
	// The wall clock counts a suspended machine's time, as the gateway's does.
	age := c.Now().Round(0).Sub(r.Received)
	return r.model == c.Model && (c.settings.ReasoningMaxAge == 0 || age <= c.settings.ReasoningMaxAge)
}
