// Package acp offers Zuno's agent to an editor, over version 1 of the Agent
// Client Protocol. Each session has its own settings, sandboxes, history and
// approvals.
package acp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/jsonrpc"
	"zuno/pkg/internal/sys/version"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const maxSessions = 64

// Options are a server's.
type Options struct {
	// NewRunner loads the settings for a session in dir, which is absolute and has
	// no links in it. The runner is to give its warnings to warn.
	NewRunner func(dir string, warn func(string)) (*runner.Runner, error)
	// Log is given each warning, which the editor is shown as well.
	Log func(string)
}

type server struct {
	Options
	peer *jsonrpc.Peer

	mu       sync.Mutex
	sessions map[string]*session
}

// Serve answers one editor until in or ctx ends. It returns when every process
// that it started is gone.
func Serve(ctx context.Context, options Options, in io.Reader, out io.Writer) error {
	s := &server{Options: options, peer: jsonrpc.NewPeer(out), sessions: map[string]*session{}}
	handle(s, methodInitialize, initialize)
	handle(s, methodNewSession, s.newSession)
	handleInSession(s, methodPrompt, (*session).prompt)
	handleInSession(s, methodSetMode, (*session).setMode)
	handle(s, methodCloseSession, s.closeSession)
	jsonrpc.Listen(s.peer, methodCancel, func(params inSession) {
		if target, err := s.find(params.SessionID); err == nil {
			target.cancel()
		}
	})
	jsonrpc.Listen(s.peer, methodCancelRequest, func(params cancelRequestParams) { s.peer.Cancel(params.RequestID) })
	s.peer.Abandoned = func(id jsonrpc.ID) {
		_ = jsonrpc.Notify(s.peer, methodCancelRequest, cancelRequestParams{id}) // it fails only if the editor has gone
	}
	err := s.peer.Serve(ctx, in)
	var closing sync.WaitGroup
	for _, open := range s.sessions { // no handler is left to change them
		closing.Go(open.close)
	}
	closing.Wait()
	return err
}

func handle[Params, Result any](s *server, method string, answer func(context.Context, Params) (Result, error)) {
	jsonrpc.Handle(s.peer, method, func(ctx context.Context, params Params) (Result, error) {
		result, err := answer(ctx, params)
		if err != nil {
			return result, rpcError(policy.AsError(err))
		}
		return result, nil
	})
}

func (p inSession) session() string { return p.SessionID }

func handleInSession[Params interface{ session() string }, Result any](s *server, method string, answer func(*session, context.Context, Params) (Result, error)) {
	handle(s, method, func(ctx context.Context, params Params) (result Result, err error) {
		target, err := s.find(params.session())
		if err != nil {
			return result, err
		}
		return answer(target, ctx, params)
	})
}

// rpcError has the hints in its message too, since an editor may show nothing else.
func rpcError(err *policy.Error) *jsonrpc.Error {
	code := jsonrpc.InternalError
	if err.Code == policy.UsageError || err.Code == policy.InvalidPath {
		code = jsonrpc.InvalidParams
	}
	data, _ := json.Marshal(err) // it holds only strings
	return &jsonrpc.Error{Code: code, Message: notice.Prose(strings.Join(append([]string{err.Error()}, err.Hints...), "\nhint: ")), Data: data}
}

// initialize always answers with Zuno's one version. The editor decides whether to go on.
func initialize(context.Context, jsonrpc.Empty) (initializeResult, error) {
	return initializeResult{ProtocolVersion: protocolVersion, Info: implementation{"zuno", "Zuno", version.String()}}, nil
}

func (s *server) newSession(ctx context.Context, params newSessionParams) (newSessionResult, error) {
	opened, err := open(&editor{peer: s.peer, log: s.Log, inSession: inSession{rand.Text()}}, s.Options, params)
	if err != nil {
		return newSessionResult{}, err
	}
	if err = ctx.Err(); err == nil {
		err = s.add(opened)
	}
	if err != nil {
		opened.close()
		return newSessionResult{}, err
	}
	return newSessionResult{opened.editor.inSession, opened.modes()}, nil
}

func (s *server) add(opened *session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) == maxSessions {
		return policy.Errorf(policy.UsageError, "%d sessions are open, which is the limit", maxSessions).Hint("close one, or restart the agent")
	}
	s.sessions[opened.editor.SessionID] = opened
	return nil
}

func (s *server) find(id string) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.sessions[id]; found != nil {
		return found, nil
	}
	return nil, policy.Errorf(policy.UsageError, "there is no session %.100q", id).Hint("start a new one; Zuno stores none")
}

func (s *server) closeSession(_ context.Context, params inSession) (jsonrpc.Empty, error) {
	target, err := s.find(params.SessionID)
	if err != nil {
		return jsonrpc.Empty{}, err
	}
	s.mu.Lock()
	delete(s.sessions, params.SessionID)
	s.mu.Unlock()
	target.close()
	return jsonrpc.Empty{}, nil
}
