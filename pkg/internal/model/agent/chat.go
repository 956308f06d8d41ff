// Package agent is Zuno's own agent: a loop that sends a conversation to a model
// and runs the tools that it calls, through the gates and the sandbox, until the
// model is done.
//
// A front end makes a [Chat], calls [Chat.Turn] for each prompt, and shows the
// [Event] values that it is given. Nothing is stored.
package agent

import (
	"cmp"
	"sync"

	"zuno/pkg/internal/model/provider"
	"zuno/pkg/internal/run/runner"
)

const (
	// DefaultMaxSteps is how many responses a turn may take from the model.
	DefaultMaxSteps = 200
	// MaxPrompt is the most bytes that the blocks of one prompt may hold.
	MaxPrompt = 1 << 20
)

// Options are a chat's. The zero value has the configured agent, the built-in
// tools and nobody to ask.
type Options struct {
	// Agent names the agent to start as.
	Agent string
	// Conversation is who to ask for approval. Its Ask can use [CallOf].
	Conversation *runner.Conversation
	// Extra, if set, adds to the built-in tools.
	Extra Toolset
	// MaxSteps, if not zero, replaces [DefaultMaxSteps].
	MaxSteps int
	// Dir, if set, is where commands start. It is absolute.
	Dir string
}

// Chat is a conversation with the configured model, in memory. It runs one turn
// at a time. Only Agent and SetAgent may be called during one.
type Chat struct {
	runner  *runner.Runner
	options Options

	history provider.Conversation
	// made holds every call so far, so that one which is sent again does not run again.
	made  map[provider.ToolCall]bool
	calls int

	mu     sync.Mutex
	agent  string
	client *provider.Client
}

// New returns an empty chat, or why the settings give it no model. It makes no
// connection. The caller must call Close.
func New(commands *runner.Runner, options Options) (*Chat, error) {
	agent := cmp.Or(options.Agent, commands.Config.Agent)
	client, err := provider.New(commands.Settings(), agent)
	if err != nil {
		return nil, err
	}
	return &Chat{runner: commands, options: options, made: map[provider.ToolCall]bool{}, agent: agent, client: client}, nil
}

// Agent names the current agent.
func (c *Chat) Agent() string {
	agent, _ := c.current()
	return agent
}

func (c *Chat) current() (agent string, client *provider.Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.agent, c.client
}

// SetAgent switches agent, from the next tool call on, and keeps the history. If
// that agent can run nothing, the current one stays.
func (c *Chat) SetAgent(name string) error {
	if name == c.Agent() {
		return nil
	}
	if _, err := c.runner.Try(name); err != nil {
		return err
	}
	client, err := provider.New(c.runner.Settings(), name)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.client.Close()
	c.agent, c.client = name, client
	return nil
}

// SetDir changes [Options.Dir].
func (c *Chat) SetDir(dir string) { c.options.Dir = dir }

// Close drops the connections to the model's service. The runner stays open.
func (c *Chat) Close() {
	_, client := c.current()
	client.Close()
}
