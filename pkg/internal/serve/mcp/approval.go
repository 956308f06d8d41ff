package mcp

import (
	"context"
	"encoding/json"

	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/jsonrpc"
)

// approvalForm has no default, so that a client that accepts forms unseen approves nothing.
const approvalForm = `{"type":"object","required":["answer"],"properties":{"answer":{"type":"string","title":"Allow it?",` +
	`"description":"yes: this time. always: until this server ends.","enum":["no","yes","always"]}}}`

type elicitParams struct {
	Message string          `json:"message"`
	Schema  json.RawMessage `json:"requestedSchema"`
}

type elicitResult struct {
	Action  string `json:"action"`
	Content struct {
		Answer string `json:"answer"`
	} `json:"content"`
}

// ask puts an approval to the client's user. Anything but a clear yes is a no.
func (s *server) ask(ctx context.Context, approval runner.Approval) runner.Answer {
	result, err := jsonrpc.Call[elicitResult](ctx, s.peer, methodElicit, elicitParams{approval.Question(), json.RawMessage(approvalForm)})
	switch {
	case err != nil && ctx.Err() == nil:
		s.commands.Warn("the client could not ask for approval: " + err.Error())
	case err != nil || result.Action != "accept":
	case result.Content.Answer == "yes":
		return runner.Yes
	case result.Content.Answer == "always":
		return runner.Always
	}
	return runner.No
}
