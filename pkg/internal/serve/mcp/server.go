// Package mcp is both ends of the Model Context Protocol. [Serve] offers Zuno's tools
// to another agent, and a [Toolset] offers other servers' tools to Zuno's own.
package mcp

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"sync/atomic"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/jsonrpc"
	"zuno/pkg/internal/sys/version"
)

type server struct {
	peer     *jsonrpc.Peer
	commands *runner.Runner
	list     atomic.Pointer[toolList]
	// known is the settings that list describes.
	known atomic.Pointer[config.Config]
	// conversation is nil unless the client can put a question to its user.
	conversation atomic.Pointer[runner.Conversation]
}

// Serve answers one client until in or ctx ends, and then cancels the calls that
// are running. If the configured agent can run nothing, it returns the refusal
// without reading or writing.
func Serve(ctx context.Context, commands *runner.Runner, in io.Reader, out io.Writer) error {
	s := &server{peer: jsonrpc.NewPeer(out), commands: commands}
	if err := s.describe(); err != nil {
		return err
	}
	jsonrpc.Handle(s.peer, methodInitialize, s.initialize)
	jsonrpc.Handle(s.peer, methodPing, always(jsonrpc.Empty{}))
	jsonrpc.Handle(s.peer, methodListTools, s.listTools)
	jsonrpc.Handle(s.peer, methodCallTool, s.call)
	jsonrpc.Listen(s.peer, methodCancelled, func(params cancelledParams) { s.peer.Cancel(params.RequestID) })
	s.peer.Abandoned = func(id jsonrpc.ID) {
		_ = jsonrpc.Notify(s.peer, methodCancelled, cancelledParams{id}) // it fails only if the client has gone
	}
	return s.peer.Serve(ctx, in)
}

// describe lists the tools under the settings as they are now.
func (s *server) describe() error {
	s.known.Store(s.commands.Settings())
	definitions, err := tools.Box{Runner: s.commands}.Definitions()
	if err != nil {
		return err
	}
	list := new(toolList)
	for _, d := range definitions {
		list.Tools = append(list.Tools, tool{
			Name: d.Name, Description: d.Description, InputSchema: d.Schema, OutputSchema: d.ResultSchema,
			Annotations: annotations{ReadOnly: d.ReadOnly, Destructive: !d.ReadOnly, OpenWorld: d.Networked},
		})
	}
	s.list.Store(list)
	return nil
}

// followSettings has the client list the tools again once the settings have changed.
func (s *server) followSettings() {
	if s.commands.Settings() == s.known.Load() {
		return
	}
	// Settings under which nothing can run leave the list as it is. Each call gives their error.
	if old := s.list.Load(); s.describe() == nil && !reflect.DeepEqual(old, s.list.Load()) {
		_ = jsonrpc.Notify(s.peer, methodToolsChanged, jsonrpc.Empty{}) // it fails only if the client has gone
	}
}

func (s *server) listTools(context.Context, jsonrpc.Empty) (toolList, error) {
	s.followSettings()
	return *s.list.Load(), nil
}

func always[Result any](result Result) func(context.Context, jsonrpc.Empty) (Result, error) {
	return func(context.Context, jsonrpc.Empty) (Result, error) { return result, nil }
}

func (s *server) initialize(_ context.Context, params initializeParams) (initializeResult, error) {
	if params.Capabilities.Elicitation.hasForms() {
		s.conversation.Store(&runner.Conversation{Ask: s.ask})
	}
	result := initializeResult{ProtocolVersion: revisions()[0], ServerInfo: implementation{"zuno", version.String()}}
	result.Capabilities.Tools.ListChanged = true
	if slices.Contains(revisions(), params.ProtocolVersion) {
		result.ProtocolVersion = params.ProtocolVersion
	}
	return result, nil
}

func (s *server) call(ctx context.Context, params callParams) (callResult, error) {
	s.followSettings()
	if !slices.ContainsFunc(s.list.Load().Tools, func(t tool) bool { return t.Name == params.Name }) {
		return callResult{}, jsonrpc.Errorf(jsonrpc.InvalidParams, "this agent has no tool %.100q; tools/list names those that it has", params.Name)
	}
	defer s.reportProgress(params.Meta.ProgressToken)()
	result := tools.Box{Runner: s.commands, Conversation: s.conversation.Load()}.Call(ctx, params.Name, params.Arguments)
	if errors.Is(context.Cause(ctx), jsonrpc.ErrCancelled) {
		return callResult{}, jsonrpc.ErrNoReply
	}
	return callResult{Content: []content{{"text", result.Text}}, Structured: result.Shell, IsError: result.Failed}, nil
}
