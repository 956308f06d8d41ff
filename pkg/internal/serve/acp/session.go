package acp

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"zuno/pkg/internal/model/agent"
	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/jsonrpc"
	"zuno/pkg/internal/serve/mcp"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const maxServers = 16

// session is one conversation in one directory.
type session struct {
	editor   *editor
	commands *runner.Runner
	servers  *mcp.Toolset
	chat     *agent.Chat

	// turnMu is held for a turn, and modeMu for a change of mode.
	turnMu, modeMu sync.Mutex

	mu sync.Mutex
	// turn is the context of the latest prompt, which endTurn ends.
	turn    context.Context
	endTurn context.CancelFunc
	// cancelled is the [jsonrpc.Arrival] up to which prompts are cancelled.
	cancelled uint64
}

func open(e *editor, options Options, params newSessionParams) (*session, error) {
	dir, err := directory(params.Dir)
	if err != nil {
		return nil, err
	}
	programs, err := programsOf(params.Servers, e.warn)
	if err != nil {
		return nil, err
	}
	commands, err := options.NewRunner(dir, e.warn)
	if err != nil {
		return nil, err
	}
	s := &session{editor: e, commands: commands}
	box := tools.Box{Runner: commands, Agent: commands.Config.Agent, Conversation: &runner.Conversation{Ask: s.ask}, Dir: dir}
	s.servers = mcp.NewToolset(box, programs)
	if _, err = commands.Try(box.Agent); err == nil {
		s.chat, err = agent.New(commands, agent.Options{Conversation: box.Conversation, Extra: s.servers, Dir: dir})
	}
	if err != nil {
		commands.Close()
		return nil, commands.RedactError(err)
	}
	return s, nil
}

func directory(cwd string) (string, error) {
	if filepath.IsAbs(cwd) {
		dir, _ := filepath.EvalSymlinks(cwd) // a failure leaves nothing to find
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir, nil
		}
	}
	return "", policy.Errorf(policy.InvalidPath, "cwd is %s, which is not the absolute path of a directory", flags.Quote(cwd)).Hint("open a project in the editor")
}

func programsOf(servers []mcpServer, warn func(string)) (programs []mcp.Program, err error) {
	if len(servers) > maxServers {
		return nil, policy.Errorf(policy.UsageError, "there are %d MCP servers, and the limit is %d", len(servers), maxServers).Hint("turn some off in the editor")
	}
	for _, server := range servers {
		if server.Command == "" {
			warn("the MCP server " + flags.Quote(server.Name) + " is left out: Zuno uses only those that are a command on stdio")
			continue
		}
		program := mcp.Program{Name: server.Name, Args: append([]string{server.Command}, server.Args...)}
		for _, variable := range server.Env {
			if variable.Name == "" || strings.Contains(variable.Name, "=") {
				return nil, policy.Errorf(policy.UsageError, `the MCP server %s has a variable whose name is empty or holds "="`, flags.Quote(server.Name)).
					Hint("correct it in the editor's settings")
			}
			program.Env = append(program.Env, variable.Name+"="+variable.Value)
		}
		programs = append(programs, program)
	}
	return programs, nil
}

// modes are the agents that are no wider than the one that Zuno was started with.
func (s *session) modes() modeState {
	settings := s.commands.Settings()
	state := modeState{Current: s.chat.Agent()}
	for _, name := range settings.AgentNames() {
		if wider, err := settings.Widens(name); err == nil && !wider {
			request, _ := settings.Request(name) // Widens has made the same one
			state.Available = append(state.Available, mode{name, notice.Plain(name), decide.Narrower(request.Mode, request.AgentMode).String()})
		}
	}
	return state
}

func (s *session) setMode(_ context.Context, params setModeParams) (jsonrpc.Empty, error) {
	s.modeMu.Lock()
	defer s.modeMu.Unlock()
	if err := s.switchTo(params.Mode); err != nil {
		return jsonrpc.Empty{}, s.commands.RedactError(err).Hint("the mode is still %s", s.chat.Agent())
	}
	update(s.editor, modeUpdate{updateMode, params.Mode})
	return jsonrpc.Empty{}, nil
}

func (s *session) switchTo(name string) error {
	settings := s.commands.Settings()
	switch wider, err := settings.Widens(name); {
	case err != nil:
		return err
	case name == "":
		return policy.Errorf(policy.UsageError, "modeId is missing").Hint("give one of the session's availableModes")
	case wider:
		return policy.Errorf(policy.PermissionDenied, "the agent %s may do more than %s, which Zuno was started with", flags.Quote(name), flags.Quote(settings.Agent)).
			Hint("change --agent in the editor's settings for Zuno")
	}
	// The servers go first, or a running turn could find none for its new agent.
	if _, err := s.commands.Try(name); err != nil {
		return err
	}
	s.servers.SetAgent(name)
	err := s.chat.SetAgent(name)
	s.servers.SetAgent(s.chat.Agent()) // back again, if that failed
	return err
}

// ask refuses an approval if the mode changed while the user was asked.
func (s *session) ask(ctx context.Context, approval runner.Approval) runner.Answer {
	before := s.chat.Agent()
	answer := s.editor.ask(ctx, approval)
	if answer != runner.No && s.chat.Agent() != before {
		s.editor.warn("the mode changed while approval was sought, so that call did not run")
		return runner.No
	}
	return answer
}

func (s *session) prompt(ctx context.Context, params promptParams) (promptResult, error) {
	blocks, err := blocksOf(params.Prompt)
	if err != nil {
		return promptResult{}, err
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	if err := s.begin(ctx, end); err != nil {
		return promptResult{}, err
	}
	s.turnMu.Lock() // a cancelled turn may still be ending its command
	defer s.turnMu.Unlock()
	if ctx.Err() != nil {
		return promptResult{agent.Cancelled}, nil
	}
	s.editor.setListening(true)
	defer s.editor.setListening(false)
	stop, err := s.chat.Turn(ctx, blocks, s.editor.show)
	if ctx.Err() != nil {
		return promptResult{agent.Cancelled}, nil
	}
	return promptResult{stop}, err
}

// begin registers a prompt for cancellation, and cancels it at once if that was already asked.
func (s *session) begin(ctx context.Context, end context.CancelFunc) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case jsonrpc.Arrival(ctx) <= s.cancelled:
		end()
	case s.turn != nil && s.turn.Err() == nil:
		return policy.Errorf(policy.UsageError, "this session is in the middle of a turn").Hint("wait for it, or cancel it")
	default:
		s.turn, s.endTurn = ctx, end
	}
	return nil
}

func (s *session) cancel() { s.cancelUpTo(s.editor.peer.Arrived()) }

func (s *session) cancelUpTo(arrival uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancelled = max(s.cancelled, arrival); s.turn != nil {
		s.endTurn()
	}
}

func (s *session) close() {
	s.cancelUpTo(math.MaxUint64)
	s.turnMu.Lock()
	defer s.turnMu.Unlock()
	s.modeMu.Lock()
	defer s.modeMu.Unlock()
	s.servers.Close()
	s.chat.Close()
	s.commands.Close()
}

// blocksOf keeps a prompt's blocks apart and in order. A link is only named, so
// that what it leads to is read through the gates or not at all.
func blocksOf(prompt []promptBlock) ([]string, error) {
	blocks := make([]string, len(prompt))
	for i, block := range prompt {
		switch block.Type {
		case blockText:
			blocks[i] = block.Text
		case blockLink:
			blocks[i] = describeLink(block.Name, block.URI)
		default:
			return nil, policy.Errorf(policy.UsageError, "the prompt has a block of type %.40q, which Zuno does not take", block.Type).
				Hint("send text, and links to files")
		}
	}
	return blocks, nil
}

func describeLink(name, uri string) string {
	text := fmt.Sprintf("The user links to %q: %s", name, uri)
	if link, err := url.Parse(uri); err == nil && link.Scheme == "file" && (link.Host == "" || link.Host == "localhost") {
		path := link.Path
		if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
			path = drive
		}
		text += fmt.Sprintf("\nIts path is %q. Use a tool to read it.", path)
	}
	return text
}
