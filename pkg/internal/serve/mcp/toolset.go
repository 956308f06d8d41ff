package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/policy"
)

// Program is an MCP server for Zuno to start.
type Program struct {
	Name string
	Args []string
	// Env holds NAME=VALUE entries, which reach it even if they look secret.
	Env []string
}

// Toolset offers the tools of some servers to a model. The servers start when
// they are first needed, under the current agent's contract, and end with it.
type Toolset struct {
	programs []Program

	mu      sync.Mutex
	current *serverGroup
}

// serverGroup holds the servers that run for one agent. A change of agent replaces it.
type serverGroup struct {
	box      tools.Box
	lifetime context.Context
	end      context.CancelFunc

	mu sync.Mutex // held while servers start
	// clients and failed have a place for each program.
	clients []*client
	failed  []bool
	routes  map[string]route
}

// route is where an offered name leads.
type route struct {
	client       *client
	server, tool string
}

// NewToolset starts nothing. The box gives the first agent, and must name it.
// A server's failure becomes a warning of the box's runner. The caller must call Close.
func NewToolset(box tools.Box, programs []Program) *Toolset {
	s := &Toolset{programs: programs}
	s.begin(box)
	return s
}

func (s *Toolset) begin(box tools.Box) {
	s.current = &serverGroup{box: box, clients: make([]*client, len(s.programs)), failed: make([]bool, len(s.programs))}
	s.current.lifetime, s.current.end = context.WithCancel(context.Background())
}

// SetAgent returns once no server is left with another agent's authority.
func (s *Toolset) SetAgent(agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if box := s.current.box; box.Agent != agent {
		s.current.close()
		box.Agent = agent
		s.begin(box)
	}
}

// dropOutdated ends the servers if the settings have changed since they started.
func (s *Toolset) dropOutdated() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.current
	t.mu.Lock()
	outdated := t.lifetime.Err() == nil && slices.ContainsFunc(t.clients, func(c *client) bool { return c != nil && c.service.Outdated() })
	t.mu.Unlock()
	if outdated {
		t.close()
		t.box.Runner.WarnOnce("the MCP servers are being started again, because the settings changed")
		s.begin(t.box)
	}
	return outdated
}

// Close ends the servers.
func (s *Toolset) Close() { s.group().close() }

func (s *Toolset) group() *serverGroup {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (t *serverGroup) close() {
	t.end()
	t.mu.Lock()
	defer t.mu.Unlock()
	var closing sync.WaitGroup
	for _, c := range t.clients {
		if c != nil {
			closing.Go(c.close)
		}
	}
	closing.Wait()
}

// Definitions lists the tools. It starts the servers that are not running, but
// for those that have failed to start for this agent.
func (s *Toolset) Definitions(ctx context.Context, agent string) ([]tools.Definition, error) {
	s.dropOutdated()
	t := s.group()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.box.Agent != agent || t.lifetime.Err() != nil { // the agent has changed meanwhile
		return nil, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.lifetime, cancel)()
	var starting sync.WaitGroup
	for i, program := range s.programs {
		if c := t.clients[i]; !t.failed[i] && (c == nil || !c.running()) {
			starting.Go(func() { t.start(ctx, i, program) })
		}
	}
	starting.Wait()

	t.routes = map[string]route{}
	var definitions []tools.Definition
	for i, c := range t.clients {
		if c != nil {
			definitions = append(definitions, t.offer(s.programs[i].Name, c)...)
		}
	}
	return definitions, nil
}

func (t *serverGroup) start(ctx context.Context, i int, program Program) {
	if last := t.clients[i]; last != nil {
		t.warn(program.Name, "is being started again: "+last.ending)
	}
	var err error
	t.clients[i], err = connect(ctx, t.box.Runner, runner.Request{
		Program: runner.Argv(program.Args), Env: program.Env, Dir: t.box.Dir, Agent: t.box.Agent, Conversation: t.box.Conversation,
	})
	if t.failed[i] = err != nil && ctx.Err() == nil; t.failed[i] {
		t.warn(program.Name, "did not start, so its tools are left out: "+err.Error())
	}
}

func (t *serverGroup) warn(server, what string) {
	t.box.Runner.WarnOnce(t.box.Runner.Redact(fmt.Sprintf("the MCP server %.100q %s", server, what)))
}

func (t *serverGroup) offer(server string, c *client) (definitions []tools.Definition) {
	for _, tool := range c.tools {
		shown := c.service.Redactor.String(tool.Name)
		if len(t.routes) == maxTools {
			t.warn(server, fmt.Sprintf("has tools that are left out, since a model is offered at most %d", maxTools))
			break
		}
		if tool.InputSchema == nil {
			t.warn(server, fmt.Sprintf("has a tool %.100q that is left out: its schema must be an object's, of at most %s", shown, policy.FormatSize(maxSchema)))
			continue
		}
		name := offeredName(server, shown, func(name string) bool { return t.routes[name].client != nil })
		t.routes[name] = route{c, server, tool.Name}
		definitions = append(definitions, tools.Definition{Name: name, Description: tool.Description, Schema: tool.InputSchema})
	}
	return definitions
}

// Call runs a tool that [Toolset.Definitions] listed for this agent.
func (s *Toolset) Call(ctx context.Context, agent, name string, arguments json.RawMessage) tools.Result {
	if s.dropOutdated() {
		_, _ = s.Definitions(ctx, agent) // a failure to start is a warning
	}
	t := s.group()
	t.mu.Lock()
	to, offered := t.routes[name]
	t.mu.Unlock()
	if !offered || t.box.Agent != agent {
		return t.box.Failure(policy.Errorf(policy.PermissionDenied, "the agent has changed, so this call did not run").Hint("call it again if it is still offered"))
	}
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	if arguments[0] != '{' || !json.Valid(arguments) {
		return t.box.Failure(tools.BadArguments("they are not a JSON object"))
	}
	if err := tools.CheckNoMarker(string(arguments)); err != nil {
		return t.box.Failure(err)
	}
	if err := to.client.service.Admit(ctx, to.server, to.tool, string(arguments)); err != nil {
		return t.box.Failure(err)
	}
	return to.client.call(ctx, to.tool, arguments)
}
