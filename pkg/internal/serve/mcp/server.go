// Package mcp offers Zuno's tools to an agent, over the Model Context Protocol.
package mcp

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/jsonrpc"
	"zuno/pkg/internal/sys/version"
)

type server struct {
	peer     *jsonrpc.Peer
	commands *runner.Runner
	list     toolList
	// conversation is nil unless the client can put a question to its user.
	conversation atomic.Pointer[runner.Conversation]
}

// Serve answers one client until in or ctx ends, and then cancels the calls that
// are running. If the configured agent can run nothing, it returns the refusal
// without reading or writing.
func Serve(ctx context.Context, commands *runner.Runner, in io.Reader, out io.Writer) error {
	definitions, err := tools.Box{Runner: commands}.Definitions()
	if err != nil {
		return err
	}
	s := &server{peer: jsonrpc.NewPeer(out), commands: commands}
	for _, d := range definitions {
		s.list.Tools = append(s.list.Tools, tool{
			Name: d.Name, Description: d.Description, InputSchema: d.Schema, OutputSchema: d.ResultSchema,
			Annotations: annotations{ReadOnly: d.ReadOnly, Destructive: !d.ReadOnly, OpenWorld: d.Networked},
		})
	}
	jsonrpc.Handle(s.peer, methodInitialize, s.initialize)
	jsonrpc.Handle(s.peer, methodPing, always(jsonrpc.Empty{}))
	jsonrpc.Handle(s.peer, methodListTools, always(s.list))
	jsonrpc.Handle(s.peer, methodCallTool, s.call)
	jsonrpc.Listen(s.peer, methodCancelled, func(params cancelledParams) { s.peer.Cancel(params.RequestID) })
	s.peer.Abandoned = func(id jsonrpc.ID) {
		_ = jsonrpc.Notify(s.peer, methodCancelled, cancelledParams{id}) // it fails only if the client has gone
	}
	return s.peer.Serve(ctx, in)
}

func always[Result any](result Result) func(context.Context, jsonrpc.Empty) (Result, error) {
	return func(context.Context, jsonrpc.Empty) (Result, error) { return result, nil }
}

func (s *server) initialize(_ context.Context, params initializeParams) (initializeResult, error) {
	if params.Capabilities.Elicitation.hasForms() {
		s.conversation.Store(&runner.Conversation{Ask: s.ask})
	}
	result := initializeResult{ProtocolVersion: revisions()[0], ServerInfo: implementation{"zuno", version.String()}}
	if slices.Contains(revisions(), params.ProtocolVersion) {
		result.ProtocolVersion = params.ProtocolVersion
	}
	return result, nil
}

func (s *server) call(ctx context.Context, params callParams) (callResult, error) {
	if !slices.ContainsFunc(s.list.Tools, func(t tool) bool { return t.Name == params.Name }) {
		return callResult{}, jsonrpc.Errorf(jsonrpc.InvalidParams, "this agent has no tool %.100q; tools/list names those that it has", params.Name)
	}
	defer s.reportProgress(params.Meta.ProgressToken)()
	result := tools.Box{Runner: s.commands, Conversation: s.conversation.Load()}.Call(ctx, params.Name, params.Arguments)
	if errors.Is(context.Cause(ctx), jsonrpc.ErrCancelled) {
		return callResult{}, jsonrpc.ErrNoReply
	}
	return callResult{Content: []content{{"text", result.Text}}, Structured: result.Shell, IsError: result.Failed}, nil
}
