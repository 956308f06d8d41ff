package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/text/redact"
)

const (
	// maxTools leaves room for the built-in ones in the 128 that OpenAI takes.
	maxTools       = 124
	maxName        = 64
	maxDescription = 4 << 10
	maxSchema      = 32 << 10
)

// offeredName is what a model calls a server's tool: a name that providers
// accept, that no built-in tool has, and that is not taken.
func offeredName(server, tool string, taken func(string) bool) string {
	base := strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
			return r
		}
		return '_'
	}, fmt.Sprintf("mcp_%.20s_%.*s", server, maxName, tool))
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint("_", n) {
		if name := base[:min(len(base), maxName-len(suffix))] + suffix; !taken(name) {
			return name
		}
	}
}

// forModel bounds and redacts what a server says of a tool. If the schema will
// not do, the result has none.
func forModel(t tool, redactor *redact.Redactor) tool {
	offered := tool{Name: t.Name, Description: excerpt(redactor, t.Description, maxDescription)}
	var schema map[string]any
	decoder := json.NewDecoder(bytes.NewReader(t.InputSchema))
	decoder.UseNumber()
	if len(t.InputSchema) > maxSchema || decoder.Decode(&schema) != nil || schema["type"] != "object" {
		return offered
	}
	if schema["properties"] == nil { // which MCP allows, and providers need not
		schema["properties"] = struct{}{}
	}
	offered.InputSchema, _ = json.Marshal(redactStrings(schema, redactor)) // it came from JSON
	return offered
}

// redactStrings works on the values, since to redact JSON's text could break it.
func redactStrings(value any, redactor *redact.Redactor) any {
	switch value := value.(type) {
	case string:
		return redactor.String(value)
	case []any:
		for i, item := range value {
			value[i] = redactStrings(item, redactor)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = redactStrings(item, redactor)
		}
	}
	return value
}

// excerpt redacts first, since a cut could leave half a secret unrecognised.
func excerpt(redactor *redact.Redactor, text string, limit int) string {
	return shorten(redactor.String(text), limit)
}

func shorten(text string, limit int) string {
	kept := tools.NewExcerpt(limit)
	_, _ = kept.Write([]byte(text)) // it cannot fail
	return kept.String()
}
