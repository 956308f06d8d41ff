package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// The provider that needs no settings.
const (
	BuiltInProvider    = "openai"
	BuiltInURL         = "https://api.openai.com/v1"
	builtInKeyVariable = "OPENAI_API_KEY"
)

// ModelsPrefix is the section whose members are named after models.
const ModelsPrefix = providerPrefix + "models."

const (
	providerPrefix = "provider." + AnyName + "."
	optionsPrefix  = providerPrefix + "options."

	keyModel          = "model"
	keyAgentMaxTokens = "agent." + AnyName + ".maxTokens"
	keySurface        = providerPrefix + "surface"
	keyProviderEnv    = providerPrefix + "env"
	keyMaxAttempts    = providerPrefix + "retry.max_attempts"
	keyRecoveryWindow = providerPrefix + "retry.recovery_window_ms"
	keyBaseURL        = optionsPrefix + "baseURL"
	keyAPIKey         = optionsPrefix + "apiKey"
	keyRequestTimeout = optionsPrefix + "timeout"
	keyHeaderTimeout  = optionsPrefix + "headerTimeout"
	keyChunkTimeout   = optionsPrefix + "chunkTimeout"
	keyMaxTokens      = optionsPrefix + "maxTokens"
	keyReplay         = optionsPrefix + "reasoningReplay"
	keyReplayMaxAge   = optionsPrefix + "reasoningReplayMaxAge"
	keyOutputLimit    = ModelsPrefix + AnyName + ".limit.output"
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

// Model looks up name, which is PROVIDER/MODEL, for an agent. Either may be ""
// for the chosen one.
func (c *Config) Model(name, agent string) (Model, error) {
	agent = cmp.Or(agent, c.Agent)
	if _, err := c.agent(agent); err != nil {
		return Model{}, err
	}
	if name = cmp.Or(name, c.find(keyModel, "").Value.Text); name == "" {
		return Model{}, policy.Errorf(policy.InvalidConfig, "no model is chosen").
			Hint(`give --model PROVIDER/MODEL, or set "model" in the global config`)
	}
	if _, err := (modelName{}).parse(name, Origin{Name: "the model"}); err != nil {
		return Model{}, err
	}
	id, bareName, _ := strings.Cut(name, "/")
	if ids := c.providerIDs(); !slices.Contains(ids, id) {
		return Model{}, flags.Suggest(policy.Errorf(policy.InvalidConfig, "there is no provider %s", flags.Quote(id)), id, ids).
			Hint("provider.ID.options.baseURL in the global config defines one")
	}
	m := c.provider(id)
	if m.BaseURL == "" {
		return Model{}, policy.Errorf(policy.InvalidConfig, "provider %s has no address", id).
			Hint("set %s to the API's root, such as http://127.0.0.1:8787/v1", withEntry(keyBaseURL, id))
	}
	m.Name = bareName
	m.MaxTokens = cmp.Or(c.find(keyAgentMaxTokens, agent).Value.Number, m.MaxTokens, c.find(keyOutputLimit, name).Value.Number)
	return m, c.checkReplay()
}

// find returns the assignment of a scalar that no project can set. Its Setting is
// nil if there is none.
func (c *Config) find(key, entry string) Assignment {
	for _, a := range c.InForce {
		if a.Setting.Key == key && a.Entry == entry {
			return a
		}
	}
	return Assignment{}
}

func (c *Config) providerIDs() []string {
	ids := []string{BuiltInProvider}
	for _, a := range c.InForce {
		if strings.HasPrefix(a.Setting.Key, providerPrefix) {
			id, _, _ := strings.Cut(a.Entry, "/")
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids)
}

func (c *Config) provider(id string) Model {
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
		if c.find(keyProviderEnv, id).Setting == nil {
			m.KeyVariables = []string{builtInKeyVariable}
		}
	}
	m.Surface = cmp.Or(m.Surface, SurfaceChat)
	return m
}

func (m *Model) set(key string, v Value) {
	length := time.Duration(v.Number) * time.Millisecond
	switch key {
	case keySurface:
		m.Surface = Surface(v.Text)
	case keyProviderEnv:
		m.KeyVariables = append(m.KeyVariables, v.Items...)
	case keyMaxAttempts:
		m.MaxAttempts = v.Number
	case keyRecoveryWindow:
		m.RecoveryWindow = length
	case keyBaseURL:
		m.BaseURL = v.secret
	case keyAPIKey:
		m.APIKey = &v.secret
	case keyRequestTimeout:
		m.Timeout = length
	case keyHeaderTimeout:
		m.HeaderTimeout = length
	case keyChunkTimeout:
		m.ChunkTimeout = length
	case keyMaxTokens:
		m.MaxTokens = v.Number
	case keyReplay:
		m.ReplayReasoning = v.Text == "encrypted"
	case keyReplayMaxAge:
		m.ReasoningMaxAge = length
	}
}

// checkReplay refuses settings for reasoning that could have no effect.
func (c *Config) checkReplay() error {
	for _, a := range c.InForce {
		if a.Setting.Key != keyReplay && a.Setting.Key != keyReplayMaxAge {
			continue
		}
		switch m := c.provider(a.Entry); {
		case a.Setting.Key == keyReplay && m.ReplayReasoning && m.Surface == SurfaceChat:
			return policy.Errorf(policy.InvalidConfig, `%s: %s is "encrypted", but this provider speaks Chat Completions`, a.Origin.Place, a.Key()).
				Hint(`set %s to "responses"; with a baseURL the default is "chat"`, withEntry(keySurface, a.Entry))
		// A higher layer may turn replay off, though it cannot remove the age.
		case a.Setting.Key == keyReplayMaxAge && !m.ReplayReasoning && c.find(keyReplay, a.Entry).Origin.Source <= a.Origin.Source:
			return policy.Errorf(policy.InvalidConfig, "%s: %s is set, but reasoning is not replayed", a.Origin.Place, a.Key()).
				Hint(`remove it, or set %s to "encrypted"`, withEntry(keyReplay, a.Entry))
		}
	}
	return nil
}

// withholdKeys keeps every provider's key from commands, also one that was overridden.
func (c *Config) withholdKeys() {
	c.Policy.DropEnv = []string{builtInKeyVariable}
	for _, a := range c.all {
		switch a.Setting.Key {
		case keyProviderEnv:
			c.Policy.DropEnv = append(c.Policy.DropEnv, a.Value.Items...)
		case keyAPIKey:
			c.Secrets = append(c.Secrets, strings.TrimSpace(a.Value.secret))
		}
	}
}
