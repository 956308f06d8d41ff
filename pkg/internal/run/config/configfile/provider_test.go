package configfile

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/providers"
	"zuno/pkg/policy"
)

// aboutModels spots the rows that have no bearing on a sandbox.
func aboutModels(s *config.Setting) bool {
	return s.Key == config.KeyModel || s.Key == config.KeyAgentMaxTokens || strings.HasPrefix(s.Key, config.ProviderPrefix)
}

func withProviders(t *testing.T, texts map[config.Source]string) config.Config {
	t.Helper()
	layers := []config.Layer{config.Defaults()}
	for source, text := range texts {
		layer, err := FromText(source, "f", text)
		if err != nil {
			t.Fatal(err)
		}
		layers = append(layers, layer)
	}
	return config.Merge(layers...)
}

func TestModelSettings(t *testing.T) {
	c := withProviders(t, map[config.Source]string{config.SourceGlobal: `{"model": "local/org/m-1.5:b", "provider": {"local": {
		"surface": "responses", "transport": "openai", "env": ["A", "B"],
		"retry": {"recovery_window_ms": 660000, "max_attempts": 4},
		"models": {"other": {"limit": {"output": 1}}, "org/m-1.5:b": {"limit": {"context": 9, "output": 8}}},
		"options": {"baseURL": "http://127.0.0.1:1/v1", "timeout": false, "headerTimeout": 5000, "chunkTimeout": 330000,
			"maxTokens": null, "reasoningReplay": "encrypted", "reasoningReplayMaxAge": 86400000}}}}`})
	for name, want := range map[string]providers.Model{
		"": {
			Provider: "local", Name: "org/m-1.5:b", Surface: providers.SurfaceResponses, BaseURL: "http://127.0.0.1:1/v1", KeyVariables: []string{"A", "B"},
			MaxAttempts: 4, RecoveryWindow: 11 * time.Minute, HeaderTimeout: 5 * time.Second, ChunkTimeout: 330 * time.Second,
			MaxTokens: 8, ReplayReasoning: true, ReasoningMaxAge: 24 * time.Hour,
		},
		"openai/m": {
			Provider: "openai", Name: "m", Surface: providers.SurfaceResponses, BaseURL: "https://api.openai.com/v1", KeyVariables: []string{"OPENAI_API_KEY"},
			MaxAttempts: 3, RecoveryWindow: 3 * time.Minute, HeaderTimeout: 330 * time.Second, ChunkTimeout: 2 * time.Minute,
		},
	} {
		if got, err := providers.Find(&c, name, ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", name, got, err)
		}
	}
}

func TestMaxTokensPrecedence(t *testing.T) {
	for _, row := range []struct {
		model, provider, agent string
		want                   int64
	}{{"unknown", "null", "null", 0}, {"m", "null", "null", 100}, {"m", "200", "null", 200}, {"m", "200", "300", 300}, {"m", "null", "50", 50}} {
		c := withProviders(t, map[config.Source]string{config.SourceGlobal: `{"agent": {"plan": {"maxTokens": ` + row.agent + `}, "build": {"maxTokens": 1}},
			"provider": {"openai": {"options": {"maxTokens": ` + row.provider + `}, "models": {"m": {"limit": {"output": 100}}}}}}`})
		if m, err := providers.Find(&c, "openai/"+row.model, config.AgentPlan); err != nil || m.MaxTokens != row.want {
			t.Errorf("%+v: got %d, %v", row, m.MaxTokens, err)
		}
	}
}

func TestProviderErrors(t *testing.T) {
	for text, want := range map[string]string{
		`"options": {"responsesTextBlocks": "single"}`:                       "f:1:33: provider.p.options.responsesTextBlocks is obsolete: remove it",
		`"options": {"baseUrl": "x"}`:                                        "did you mean baseURL?",
		`"retry": {"timeout": 1}`:                                            "the keys here are max_attempts",
		`"surface": "response"`:                                              "did you mean responses?",
		`"options": {"chunkTimeout": false}`:                                 "must be a number",
		`"options": {"timeout": true}`:                                       "600000 or false",
		`"options": {"timeout": "false"}`:                                    "must be a number",
		`"options": {"timeout": 99999999999999999}`:                          "from 1 to",
		`"retry": {"max_attempts": 0}`:                                       "from 1 to",
		`"options": {"baseURL": "ftp://u:hunter2@h"}`:                        "not an http",
		`"env": ["sk-hunter2"]`:                                              "names of variables",
		`"models": {"a.b": {"limit": {"outpt": 1}}}`:                         "provider.p.models.a.b.limit.outpt",
		`"options": {"baseURL": "http://h", "reasoningReplay": "encrypted"}`: `set provider.p.surface to "responses"`,
		`"options": {"baseURL": "http://h", "reasoningReplayMaxAge": 1}`:     "is not replayed",
		`"surface": "chat"`:                                                  "has no address",
		``:                                                                   "there is no provider",
	} {
		layer, err := FromText(config.SourceGlobal, "f", `{"provider": {"p": {`+text+`}}}`)
		if err == nil {
			c := config.Merge(config.Defaults(), layer)
			_, err = providers.Find(&c, "p/m", "")
		}
		typed := policy.AsError(err)
		if typed == nil || typed.Code != policy.InvalidConfig {
			t.Fatalf("%s: got %v", text, err)
		}
		if said := typed.Detail + strings.Join(typed.Hints, "\n"); !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("%s: got %s", text, said)
		}
	}
}

func TestNoProjectSetsAModel(t *testing.T) {
	for s := range config.Settings() {
		if !aboutModels(s) {
			continue
		}
		key := config.WithEntry(s.Key, "a/b")
		text := `{"` + strings.ReplaceAll(key, ".", `": {"`) + `": 1}` + strings.Repeat("}", strings.Count(key, "."))
		if _, err := FromText(config.SourceProject, "f", text); err == nil || !strings.Contains(err.Error(), "cannot set "+key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestManagedModelIsFinalAndEveryKeyIsWithheld(t *testing.T) {
	c := withProviders(t, map[config.Source]string{
		config.SourceGlobal:  `{"model": "openai/mine", "provider": {"openai": {"env": ["A"], "options": {"apiKey": "low"}}}}`,
		config.SourceManaged: `{"model": "openai/theirs", "provider": {"openai": {"env": ["B"], "options": {"apiKey": "high"}}}}`,
	})
	if m, err := providers.Find(&c, "", ""); err != nil || m.Name != "theirs" || *m.APIKey != "high" {
		t.Errorf("got %+v, %v", m, err)
	}
	providers.WithholdKeys(&c)
	if !slices.Equal(c.Policy.DropEnv, []string{"OPENAI_API_KEY", "A", "B"}) || !slices.Equal(c.Secrets, []string{"low", "high"}) {
		t.Errorf("got %q and %q", c.Policy.DropEnv, c.Secrets)
	}
}
