package provider

import (
	"bytes"
	"encoding/json"
	"strings"
)

// thinking is what a Chat service adds to a reply, and refuses to go on without.
// It is sent back as it came, and only to the model that made it.
type thinking struct {
	Content *string         `json:"reasoning_content,omitempty"` // DeepSeek's, wanted even if empty
	Details []detail        `json:"reasoning_details,omitempty"` // OpenRouter's
	Extra   json.RawMessage `json:"extra_content,omitempty"`     // Gemini's
}

// detail is a block of reasoning, or in a stream a piece of one.
type detail map[string]json.RawMessage

func isEmpty(value json.RawMessage) bool {
	return len(value) == 0 || string(value) == "null" || string(value) == `""`
}

// textMember names the member that arrives in pieces, or is "" if the block comes whole.
func (d detail) textMember() string {
	switch string(d["type"]) {
	case `"reasoning.text"`:
		return "text"
	case `"reasoning.summary"`:
		return "summary"
	default:
		return ""
	}
}

// continues reports whether d is more of block. A signature ends a block's text.
func (d detail) continues(block detail) bool {
	return d.textMember() != "" && d.textMember() == block.textMember() && bytes.Equal(d["index"], block["index"]) &&
		(isEmpty(block["signature"]) || isEmpty(d[d.textMember()]))
}

// thinkingBuilder joins a stream's pieces. A signature is over a block's whole
// text, so pieces that were sent back apart would be refused.
type thinkingBuilder struct {
	whole   thinking
	content strings.Builder
}

func (b *thinkingBuilder) add(piece thinking) {
	if piece.Content != nil {
		b.content.WriteString(*piece.Content)
		b.whole.Content = new(b.content.String())
	}
	if !isEmpty(piece.Extra) {
		b.whole.Extra = piece.Extra
	}
	for _, d := range piece.Details {
		if last := len(b.whole.Details) - 1; last >= 0 && d.continues(b.whole.Details[last]) {
			b.whole.Details[last].extend(d)
		} else if len(d) > 0 {
			b.whole.Details = append(b.whole.Details, d)
		}
	}
}

func (d detail) extend(piece detail) {
	for name, value := range piece {
		switch have := d[name]; {
		case isEmpty(have):
			d[name] = value
		case name == d.textMember() && have[0] == '"' && value[0] == '"': // two JSON strings, joined without decoding
			d[name] = append(have[:len(have)-1], value[1:]...)
		}
	}
}
