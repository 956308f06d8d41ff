// Package providers works out, from merged settings, how to reach a model.
package providers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// The provider that needs no settings.
const (
	BuiltInProvider = "openai"
	BuiltInURL      = "https://api.openai.com/v1"
	// BuiltInKeyVariable holds the built-in provider's key, and is kept from every command.
	BuiltInKeyVariable = "OPENAI_API_KEY"
)

// Surface is the protocol that a provider speaks.
type Surface string

// The surfaces.
const (
	SurfaceResponses Surface = "responses"
	SurfaceChat      Surface = "chat"
)

// Model holds all that is needed to talk to a model. A zero limit is no limit.
type Model struct {
	Provider, Name string
	Surface        Surface
	BaseURL        string
	// APIKey, unless nil, is used in place of the first of KeyVariables that is set.
	APIKey       *string
	KeyVariables []string

	MaxAttempts                          int64
	RecoveryWindow                       time.Duration
	Timeout, HeaderTimeout, ChunkTimeout time.Duration

	MaxTokens       int64
	ReplayReasoning bool
	ReasoningMaxAge time.Duration
}

// Find looks up name, which is PROVIDER/MODEL, for an agent. Either may be ""
// for the chosen one.
func Find(c *config.Config, name, agent string) (Model, error) {
	agent = cmp.Or(agent, c.Agent)
	if _, err := c.AgentMode(agent); err != nil {
		return Model{}, err
	}
	if name = cmp.Or(name, assignment(c, config.KeyModel, "").Value.Text); name == "" {
		return Model{}, policy.Errorf(policy.InvalidConfig, "no model is chosen").
			Hint(`give --model PROVIDER/MODEL, or set "model" in the global config`)
	}
	if err := config.CheckModelName(name); err != nil {
		return Model{}, err
	}
	id, bareName, _ := strings.Cut(name, "/")
	if ids := providerIDs(c); !slices.Contains(ids, id) {
		return Model{}, flags.Suggest(policy.Errorf(policy.InvalidConfig, "there is no provider %s", flags.Quote(id)), id, ids).
			Hint("provider.ID.options.baseURL in the global config defines one")
	}
	m := settingsOf(c, id)
	if m.BaseURL == "" {
		return Model{}, policy.Errorf(policy.InvalidConfig, "provider %s has no address", id).
			Hint("set %s to the API's root, such as http://127.0.0.1:8787/v1", config.WithEntry(config.KeyBaseURL, id))
	}
	m.Name = bareName
	m.MaxTokens = cmp.Or(assignment(c, config.KeyAgentMaxTokens, agent).Value.Number, m.MaxTokens, assignment(c, config.KeyOutputLimit, name).Value.Number)
	return m, Check(c)
}

// assignment returns the assignment of a scalar that no project can set. Its Setting is
// nil if there is none.
func assignment(c *config.Config, key, entry string) config.Assignment {
	for _, a := range c.InForce {
		if a.Setting.Key == key && a.Entry == entry {
			return a
		}
	}
	return config.Assignment{}
}

func providerIDs(c *config.Config) []string {
	ids := []string{BuiltInProvider}
	for _, a := range c.InForce {
		if strings.HasPrefix(a.Setting.Key, config.ProviderPrefix) {
			id, _, _ := strings.Cut(a.Entry, "/")
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids)
}

func settingsOf(c *config.Config, id string) Model {
	m := Model{
		Provider: id, MaxAttempts: 3, RecoveryWindow: 180 * time.Second,
		HeaderTimeout: 330 * time.Second, ChunkTimeout: 120 * time.Second,
	}
	for _, a := range c.InForce {
		if a.Entry == id {
			m.set(a.Setting.Key, a.Value)
		}
	}
	if id == BuiltInProvider {
		if m.BaseURL == "" {
			m.BaseURL, m.Surface = BuiltInURL, cmp.Or(m.Surface, SurfaceResponses)
		}
		if assignment(c, config.KeyProviderEnv, id).Setting == nil {
			m.KeyVariables = []string{BuiltInKeyVariable}
		}
	}
	m.Surface = cmp.Or(m.Surface, SurfaceChat)
	return m
}

func (m *Model) set(key string, v config.Value) {
	length := time.Duration(v.Number) * time.Millisecond
	switch key {
	case config.KeySurface:
		m.Surface = Surface(v.Text)
	case config.KeyProviderEnv:
		m.KeyVariables = append(m.KeyVariables, v.Items...)
	case config.KeyMaxAttempts:
		m.MaxAttempts = v.Number
	case config.KeyRecoveryWindow:
		m.RecoveryWindow = length
	case config.KeyBaseURL:
		m.BaseURL = v.Secret
	case config.KeyAPIKey:
		m.APIKey = &v.Secret
	case config.KeyRequestTimeout:
		m.Timeout = length
	case config.KeyHeaderTimeout:
		m.HeaderTimeout = length
	case config.KeyChunkTimeout:
		m.ChunkTimeout = length
	case config.KeyMaxTokens:
		m.MaxTokens = v.Number
	case config.KeyReplay:
		m.ReplayReasoning = v.Text == "encrypted"
	case config.KeyReplayMaxAge:
		m.ReasoningMaxAge = length
	}
}

// Check refuses settings for reasoning that could have no effect.
func Check(c *config.Config) error {
	for _, a := range c.InForce {
		if a.Setting.Key != config.KeyReplay && a.Setting.Key != config.KeyReplayMaxAge {
			continue
		}
		switch m := settingsOf(c, a.Entry); {
		case a.Setting.Key == config.KeyReplay && m.ReplayReasoning && m.Surface == SurfaceChat:
			return policy.Errorf(policy.InvalidConfig, `%s: %s is "encrypted", but this provider speaks Chat Completions`, a.Origin.Place, a.Key()).
				Hint(`set %s to "responses"; with a baseURL the default is "chat"`, config.WithEntry(config.KeySurface, a.Entry))
		// A higher layer may turn replay off, though it cannot remove the age.
		case a.Setting.Key == config.KeyReplayMaxAge && !m.ReplayReasoning && assignment(c, config.KeyReplay, a.Entry).Origin.Source <= a.Origin.Source:
			return policy.Errorf(policy.InvalidConfig, "%s: %s is set, but reasoning is not replayed", a.Origin.Place, a.Key()).
				Hint(`remove it, or set %s to "encrypted"`, config.WithEntry(config.KeyReplay, a.Entry))
		}
	}
	return nil
}

// WithholdKeys keeps every provider's key from commands, also one that was overridden.
func WithholdKeys(c *config.Config) {
	c.Policy.DropEnv = append(c.Policy.DropEnv, BuiltInKeyVariable)
	for _, a := range c.All {
		switch a.Setting.Key {
		case config.KeyProviderEnv:
			c.Policy.DropEnv = append(c.Policy.DropEnv, a.Value.Items...)
		case config.KeyAPIKey:
			c.Secrets = append(c.Secrets, strings.TrimSpace(a.Value.Secret))
		}
	}
}
