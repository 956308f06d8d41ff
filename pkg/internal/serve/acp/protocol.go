package acp

import (
	"zuno/pkg/internal/model/agent"
	"zuno/pkg/internal/serve/jsonrpc"
)

const protocolVersion = 1

const (
	methodInitialize    = "initialize"
	methodNewSession    = "session/new"
	methodCloseSession  = "session/close"
	methodPrompt        = "session/prompt"
	methodSetMode       = "session/set_mode"
	methodCancel        = "session/cancel"
	methodUpdate        = "session/update"
	methodPermission    = "session/request_permission"
	methodCancelRequest = "$/cancel_request"
)

type initializeResult struct {
	ProtocolVersion int `json:"protocolVersion"`
	Capabilities    struct {
		Session struct {
			Close jsonrpc.Empty `json:"close"`
		} `json:"sessionCapabilities"`
	} `json:"agentCapabilities"`
	AuthMethods [0]jsonrpc.Empty `json:"authMethods"`
	Info        implementation   `json:"agentInfo"`
}

type implementation struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Version string `json:"version"`
}

type newSessionParams struct {
	Dir     string      `json:"cwd"`
	Servers []mcpServer `json:"mcpServers"`
}

type mcpServer struct {
	Name    string   `json:"name"`
	Command string   `json:"command"` // only one on stdio has it
	Args    []string `json:"args"`
	Env     []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env"`
}

// inSession is part of every message about a session.
type inSession struct {
	SessionID string `json:"sessionId"`
}

type newSessionResult struct {
	inSession
	Modes modeState `json:"modes"`
}

type modeState struct {
	Current   string `json:"currentModeId"`
	Available []mode `json:"availableModes"`
}

type mode struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

type setModeParams struct {
	inSession
	Mode string `json:"modeId"`
}

type promptParams struct {
	inSession
	Prompt []promptBlock `json:"prompt"`
}

type blockType string

const (
	blockText blockType = "text"
	blockLink blockType = "resource_link"
)

type textBlock struct {
	Type blockType `json:"type"`
	Text string    `json:"text"`
}

type promptBlock struct {
	textBlock
	Name string `json:"name"`
	URI  string `json:"uri"`
}

type promptResult struct {
	Stop agent.Stop `json:"stopReason"`
}

type cancelRequestParams struct {
	RequestID jsonrpc.ID `json:"requestId"`
}

type updateParams[Update messageChunk | toolCall | modeUpdate] struct {
	inSession
	Update Update `json:"update"`
}

type updateKind string

const (
	updateMessage updateKind = "agent_message_chunk"
	updateNewCall updateKind = "tool_call"
	updateCall    updateKind = "tool_call_update"
	updateMode    updateKind = "current_mode_update"
)

type messageChunk struct {
	Update  updateKind `json:"sessionUpdate"`
	Content textBlock  `json:"content"`
}

type modeUpdate struct {
	Update updateKind `json:"sessionUpdate"`
	Mode   string     `json:"currentModeId"`
}

type toolKind string

const (
	kindRead    toolKind = "read"
	kindEdit    toolKind = "edit"
	kindExecute toolKind = "execute"
	kindOther   toolKind = "other"
)

type callStatus string

const (
	statusPending    callStatus = "pending"
	statusInProgress callStatus = "in_progress"
	statusCompleted  callStatus = "completed"
	statusFailed     callStatus = "failed"
)

// toolCall is a new call, a change to one, or the subject of a request for permission.
type toolCall struct {
	Update  updateKind    `json:"sessionUpdate,omitempty"`
	ID      string        `json:"toolCallId"`
	Title   string        `json:"title,omitempty"`
	Kind    toolKind      `json:"kind,omitempty"`
	Status  callStatus    `json:"status"`
	Content []callContent `json:"content,omitempty"`
}

type callContent struct {
	Type    string    `json:"type"`
	Content textBlock `json:"content"`
}

// optionKind is also the ID of the one option of that kind.
type optionKind string

const (
	allowOnce   optionKind = "allow_once"
	allowAlways optionKind = "allow_always"
	rejectOnce  optionKind = "reject_once"
)

type permissionParams struct {
	inSession
	Call    toolCall `json:"toolCall"`
	Options []option `json:"options"`
}

type option struct {
	ID   optionKind `json:"optionId"`
	Kind optionKind `json:"kind"`
	Name string     `json:"name"`
}

type permissionResult struct {
	Outcome struct {
		Outcome string     `json:"outcome"`
		Option  optionKind `json:"optionId"`
	} `json:"outcome"`
}
