package acp

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == serverArgument {
		serveTools()
		return
	}
	os.Exit(h.Main(m))
}

// editor is the client of one zuno acp. Zuno is to call no method of the nil Client.
type editor struct {
	sdk.Client
	conn   *sdk.ClientSideConnection
	w      *h.World
	ctx    context.Context
	model  *gateway.Gateway
	zuno   *h.Process
	in     io.WriteCloser
	stdout transcript

	mu      sync.Mutex
	updates []sdk.SessionUpdate
	asked   []sdk.RequestPermissionRequest
	// answers are given in turn. An empty one is the outcome "cancelled".
	answers []sdk.PermissionOptionKind
	// thinking, if set, runs before each answer.
	thinking func()
}

// start runs zuno acp in the root directory, as an editor may.
func start(w *h.World, script []gateway.Reply, flags ...string) *editor {
	w.T.Helper()
	e := &editor{w: w, model: gateway.Start(w.T, script...)}
	w.Env["ZUNO_CONFIG_CONTENT"], w.Dir = e.model.Config(gateway.Responses), "/"
	var out io.Reader
	e.zuno, e.in, out = w.StartPiped(append([]string{"zuno", "acp"}, flags...)...)
	w.Dir = w.Workspace
	var cancel context.CancelFunc
	e.ctx, cancel = context.WithTimeout(context.Background(), 2*h.Patience)
	w.T.Cleanup(func() {
		cancel()
		_ = e.in.Close()
		e.zuno.Wait().WantCode(0)
		for line := range strings.Lines(e.stdout.String()) {
			if !strings.HasPrefix(line, `{"jsonrpc":"2.0"`) {
				w.T.Errorf("stdout has %q", line)
			}
		}
	})
	e.conn = sdk.NewClientSideConnection(e, e.in, io.TeeReader(out, &e.stdout))
	e.conn.SetLogger(slog.New(slog.DiscardHandler))
	hello, err := e.conn.Initialize(e.ctx, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	w.Must(err)
	if hello.ProtocolVersion != 1 || hello.AgentInfo.Name != "zuno" || hello.AgentCapabilities.SessionCapabilities.Close == nil {
		w.T.Fatalf("initialize gave %+v", hello)
	}
	return e
}

// transcript is all that Zuno has written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(text)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (e *editor) SessionUpdate(_ context.Context, note sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.updates = append(e.updates, note.Update)
	return nil
}

func (e *editor) RequestPermission(_ context.Context, request sdk.RequestPermissionRequest) (response sdk.RequestPermissionResponse, _ error) {
	e.mu.Lock()
	var answer sdk.PermissionOptionKind
	if len(e.asked) < len(e.answers) {
		answer = e.answers[len(e.asked)]
	}
	e.asked = append(e.asked, request)
	thinking := e.thinking
	e.mu.Unlock()
	if thinking != nil {
		thinking()
	}
	if i := slices.IndexFunc(request.Options, func(o sdk.PermissionOption) bool { return o.Kind == answer }); i >= 0 {
		response.Outcome.Selected = &sdk.RequestPermissionOutcomeSelected{Outcome: "selected", OptionId: request.Options[i].OptionId}
	} else {
		response.Outcome.Cancelled = &sdk.RequestPermissionOutcomeCancelled{Outcome: "cancelled"}
	}
	return response, nil
}

const (
	once   = sdk.PermissionOptionKindAllowOnce
	always = sdk.PermissionOptionKindAllowAlways
	reject = sdk.PermissionOptionKindRejectOnce
)

func (e *editor) willAnswer(thinking func(), answers ...sdk.PermissionOptionKind) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.thinking, e.answers = thinking, answers
}

// wantAsked takes a piece of each question so far.
func (e *editor) wantAsked(pieces ...string) {
	e.w.T.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.EqualFunc(e.asked, pieces, func(r sdk.RequestPermissionRequest, piece string) bool { return strings.Contains(asJSON(r), piece) }) {
		e.w.T.Errorf("want questions with %q, got %s", pieces, asJSON(e.asked))
	}
}

// chunks are those of the agent's messages so far.
func (e *editor) chunks() (texts []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, update := range e.updates {
		if chunk := update.AgentMessageChunk; chunk != nil {
			texts = append(texts, chunk.Content.Text.Text)
		}
	}
	return texts
}

func (e *editor) said() string { return strings.Join(e.chunks(), "") }

// shown is every update so far, as the library understood it.
func (e *editor) shown() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return asJSON(e.updates)
}

func (e *editor) lastRequest() gateway.Request {
	requests := e.model.Requests()
	return requests[len(requests)-1]
}

// told is what the model heard of a call.
func (e *editor) told(id string) string { return e.lastRequest().Result(id) }

type session struct {
	*editor
	id    sdk.SessionId
	modes *sdk.SessionModeState
}

func (e *editor) tryOpen(dir string, servers ...sdk.McpServer) (session, error) {
	opened, err := e.conn.NewSession(e.ctx, sdk.NewSessionRequest{Cwd: e.w.Expand(dir), McpServers: append([]sdk.McpServer{}, servers...)})
	return session{e, opened.SessionId, opened.Modes}, err
}

func (e *editor) open(dir string, servers ...sdk.McpServer) session {
	e.w.T.Helper()
	s, err := e.tryOpen(dir, servers...)
	e.w.Must(err)
	return s
}

func (s session) try(blocks ...sdk.ContentBlock) (sdk.StopReason, error) {
	if blocks == nil {
		blocks = []sdk.ContentBlock{sdk.TextBlock("go on")}
	}
	result, err := s.conn.Prompt(s.ctx, sdk.PromptRequest{SessionId: s.id, Prompt: blocks})
	return result.StopReason, err
}

// begin starts a turn, and returns what waits for it to stop for a reason.
func (s session) begin(blocks ...sdk.ContentBlock) func(sdk.StopReason) {
	var stop sdk.StopReason
	var err error
	var turn sync.WaitGroup
	turn.Go(func() { stop, err = s.try(blocks...) })
	return func(want sdk.StopReason) {
		s.w.T.Helper()
		if turn.Wait(); stop != want || err != nil {
			s.w.T.Fatalf("the turn ended with %q and %v, want %q", stop, err, want)
		}
	}
}

func (s session) prompt(blocks ...sdk.ContentBlock) {
	s.w.T.Helper()
	s.begin(blocks...)(sdk.StopReasonEndTurn)
}

func (s session) cancel() {
	if err := s.conn.Cancel(s.ctx, sdk.CancelNotification{SessionId: s.id}); err != nil {
		s.w.T.Error(err)
	}
}

func (s session) setMode(mode sdk.SessionModeId) error {
	_, err := s.conn.SetSessionMode(s.ctx, sdk.SetSessionModeRequest{SessionId: s.id, ModeId: mode})
	return err
}

// turns is a script in which each call has a turn of its own.
func turns(calls ...gateway.Call) (script []gateway.Reply) {
	for _, call := range calls {
		script = append(script, oneTurn(call)...)
	}
	return script
}

func oneTurn(calls ...gateway.Call) []gateway.Reply {
	return []gateway.Reply{gateway.Calls(calls...), gateway.Says("done")}
}

func asJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func wantError(t testing.TB, err error, pieces ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error with %q", pieces)
	}
	h.WantIn(t, err.Error(), pieces...)
}

func auditLog(w *h.World) string { return w.Read("$XDG_STATE_HOME/zuno/audit.jsonl") }

// daemon is a script that makes the file "up", and whose daemon keeps a lock for as long as it lives.
const daemon = "setsid flock lock sh -c ': > up; sleep 600' > /dev/null 2>&1 &\n"

func wantDaemon(w *h.World, alive bool) {
	w.T.Helper()
	if w.AwaitFiles("up"); (w.Run("flock", "-n", "lock", "true").Code != 0) != alive {
		w.T.Errorf("want the daemon to be alive: %v", alive)
	}
}
