package mcp

import (
	"encoding/json"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/serve/jsonrpc"
)

// revisions are those of the protocol that Zuno speaks, newest first. A client
// of 2026-07-28 finds no server/discover, and falls back to initialize.
func revisions() []string { return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"} }

const (
	methodInitialize   = "initialize"
	methodInitialized  = "notifications/initialized"
	methodPing         = "ping"
	methodToolsChanged = "notifications/tools/list_changed"
	methodListTools    = "tools/list"
	methodCallTool     = "tools/call"
	methodCancelled    = "notifications/cancelled"
	methodProgress     = "notifications/progress"
	methodElicit       = "elicitation/create"
)

type implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type initializeParams struct {
	ProtocolVersion string `json:"protocolVersion"`
	Capabilities    struct {
		Elicitation *elicitationModes `json:"elicitation,omitempty"`
	} `json:"capabilities"`
	ClientInfo implementation `json:"clientInfo"`
}

type elicitationModes struct {
	Form *jsonrpc.Empty `json:"form,omitempty"`
	URL  *jsonrpc.Empty `json:"url,omitempty"`
}

// hasForms allows for older clients, which name no mode and mean forms.
func (m *elicitationModes) hasForms() bool { return m != nil && (m.Form != nil || m.URL == nil) }

type initializeResult struct {
	ProtocolVersion string `json:"protocolVersion"`
	Capabilities    struct {
		Tools struct {
			ListChanged bool `json:"listChanged"`
		} `json:"tools"`
	} `json:"capabilities"`
	ServerInfo implementation `json:"serverInfo"`
}

type toolList struct {
	Tools []tool `json:"tools"`
	Next  string `json:"nextCursor,omitempty"`
}

type listParams struct {
	Cursor string `json:"cursor,omitempty"`
}

type tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Annotations  annotations     `json:"annotations"`
}

type annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

type callParams struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Meta      struct {
		ProgressToken jsonrpc.ID `json:"progressToken"`
	} `json:"_meta,omitzero"`
}

type callResult struct {
	Content    []content          `json:"content"`
	Structured *tools.ShellResult `json:"structuredContent,omitempty"`
	IsError    bool               `json:"isError"`
}

type content struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type cancelledParams struct {
	RequestID jsonrpc.ID `json:"requestId"`
}
