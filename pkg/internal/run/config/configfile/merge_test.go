package configfile

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/policy"
)

// texts holds a layer's text for each source.
type texts map[config.Source]string

func sandbox(members string) string { return `{"sandbox": {` + members + `}}` }

func (given texts) merge(t *testing.T) config.Config {
	t.Helper()
	layers := []config.Layer{config.Defaults()}
	for source, text := range given {
		layer, err := FromText(source, source.String(), text)
		if err != nil {
			t.Fatal(err)
		}
		layers = append(layers, layer)
	}
	return config.Merge(layers...)
}

func TestMerge(t *testing.T) {
	type P = policy.Policy
	const global, project, variable, flag, managed = config.SourceGlobal, config.SourceProject, config.SourceVariable, config.SourceFlag, config.SourceManaged
	minute := P{Limits: policy.Limits{Timeout: time.Minute}}
	for name, c := range map[string]struct {
		members texts
		want    P
	}{
		"loopback never widens the default": {texts{project: `"network": "loopback"`}, P{}},
		"loopback narrows allow":            {texts{global: `"network": "allow"`, project: `"network": "loopback"`}, P{Network: policy.NetworkLoopback}},
		"a flag overrides the project":      {texts{project: `"mode": "read-only"`, flag: `"mode": "workspace-write"`}, P{}},
		"a project cannot raise a limit":    {texts{global: `"limits": {"timeout": 60}`, project: `"limits": {"timeout": "1h"}`}, minute},
		"a project lowers no limit at all":  {texts{global: `"limits": {"timeout": 0}`, project: `"limits": {"timeout": "1m"}`}, minute},
		"an empty list removes nothing":     {texts{global: `"hiddenPaths": ["a"]`, project: `"hiddenPaths": []`, managed: `"hiddenPaths": ["b"]`}, P{HiddenPaths: []string{"a", "b"}, OptionalPaths: []string{"a", "b"}}},
		"grants":                            {texts{global: `"passEnv": ["A"]`, variable: `"passEnv": ["B"]`, flag: `"passEnv": ["C"]`}, P{PassEnv: []string{"B", "C"}}},
		"managed grants are the whole list": {texts{global: `"passEnv": ["A"]`, flag: `"writableRoots": ["b"]`, managed: `"passEnv": ["M"], "writableRoots": []`}, P{PassEnv: []string{"M"}, RootsAreFinal: true}},
		"managed replaces the default":      {texts{managed: `"network": "allow"`}, P{Network: policy.NetworkAllow}},
		"managed overrides a wider flag":    {texts{global: `"network": "deny"`, flag: `"network": "allow"`, managed: `"network": "loopback"`}, P{Network: policy.NetworkLoopback}},
		"managed keeps a narrower flag":     {texts{flag: `"mode": "read-only"`, managed: `"mode": "workspace-write"`}, P{Mode: policy.ReadOnly}},
		"a managed timeout is a cap":        {texts{flag: `"limits": {"timeout": 0}`, managed: `"limits": {"timeout": 60}`}, minute},
	} {
		for source, members := range c.members {
			c.members[source] = sandbox(members)
		}
		if got := c.members.merge(t).Policy; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func (given texts) request(t *testing.T, agent string) decide.Request {
	t.Helper()
	c := given.merge(t)
	r, err := c.Request(agent)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestManagedRequest(t *testing.T) {
	for text, requires := range map[string]bool{
		sandbox(`"mode": "workspace-write"`): true, sandbox(`"network": "loopback"`): true, sandbox(`"backend": "auto"`): true,
		sandbox(`"onUnavailable": "deny"`): true, sandbox(`"credentials": "strict"`): true, sandbox(`"hiddenPaths": ["a"]`): true,
		sandbox(`"protectedPaths": ["a"]`): true, `{"agent": {"build": {"mode": "read-only"}}}`: true,
		sandbox(`"network": "allow", "hiddenPaths": [], "limits": {"timeout": 5}`): false, `{"agent": {"other": {"mode": "read-only"}}}`: false,
	} {
		if got := (texts{config.SourceManaged: text}).request(t, "").Managed; (got.Requires != "") != requires || got.Native || got.Fallback {
			t.Errorf("%s gave %+v", text, got)
		}
	}
	got := texts{config.SourceManaged: `{"sandbox": {"backend": "native", "onUnavailable": "run-unconfined"}, "permission": {"mode": "standard"}}`}.request(t, "")
	if want := (decide.Managed{Native: true, Fallback: true, Permission: true}); got.Managed != want {
		t.Errorf("got %+v, want %+v", got.Managed, want)
	}
}

func TestRestrictionsKnowTheirLayer(t *testing.T) {
	got := texts{
		config.SourceGlobal:   sandbox(`"network": "deny"`),
		config.SourceVariable: sandbox(`"mode": "danger-full-access"`),
		config.SourceFlag:     sandbox(`"hiddenPaths": ["a", "b"]`),
	}.request(t, "").Restrictions
	want := []decide.Restriction{{Name: "sandbox.network (global:1:14)", BelowMode: true}, {Name: "sandbox.hiddenPaths (flag:1:14)"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAgents(t *testing.T) {
	given := texts{
		config.SourceGlobal:  `{"agent": {"fix": {"mode": "workspace-write"}, "docs": {"mode": "workspace-write"}}}`,
		config.SourceProject: `{"agent": {"docs": {"mode": "read-only"}, "review": {"mode": "read-only"}}}`,
	}
	for agent, want := range map[string]policy.Mode{
		"": policy.DangerFullAccess, "plan": policy.ReadOnly, "fix": policy.WorkspaceWrite, "docs": policy.ReadOnly, "review": policy.ReadOnly,
	} {
		if got := given.request(t, agent).AgentMode; got != want {
			t.Errorf("agent %q has the mode %s, want %s", agent, got, want)
		}
	}
	c := given.merge(t)
	if got := strings.Join(c.AgentNames(), " "); got != "build docs fix plan review" {
		t.Errorf("the agents are %s", got)
	}
	if _, err := c.Request("paln"); err == nil || policy.AsError(err).Hints[0] != "did you mean plan?" {
		t.Errorf("got %#v", err)
	}
}

func TestUseNativeExportsNothing(t *testing.T) {
	c := config.Merge(config.Defaults())
	c.UseNative()
	if r, err := c.Request(""); err != nil || r.Backend != policy.BackendNative || !r.BackendSet || c.Exports != nil {
		t.Errorf("got %+v, %v, %q", r, err, c.Exports)
	}
}

func TestBadTexts(t *testing.T) {
	for _, c := range []struct {
		source             config.Source
		text, detail, hint string
	}{
		{config.SourceGlobal, `{"sandbx": {}}`, `f:1:2: unknown key "sandbx"`, "did you mean sandbox?"},
		{config.SourceGlobal, `{"sandbox.mode": "read-only"}`, "f:1:2: unknown key", `{"sandbox": {"mode": ...}}`},
		{config.SourceGlobal, sandbox(`"timeout": 5`), "f:1:14: unknown key", "sandbox.limits.timeout"},
		{config.SourceGlobal, sandbox(`"mode": "readonly"`), "f:1:22: sandbox.mode cannot be", "did you mean read-only?"},
		{config.SourceGlobal, sandbox(`"network": false`), "f:1:25: sandbox.network must be a string", `"deny"`},
		{config.SourceGlobal, sandbox(`"hiddenPaths": "a"`), "f:1:29: sandbox.hiddenPaths must be a list", `["PATH"]`},
		{config.SourceGlobal, sandbox(`"hiddenPaths": [null]`), "f:1:30: an item of", `"PATH"`},
		{config.SourceGlobal, sandbox(`"hiddenPaths": ["\u0000"]`), "f:1:30: ", "NUL"},
		{config.SourceGlobal, `[]`, "f:1:1: a config file must be an object", "sandbox"},
		{config.SourceGlobal, `{"agent": {"a b": {}}}`, `f:1:12: "a b" cannot be a name`, "letters"},
		{config.SourceManaged, `{"agent": {"plan": {"mode": "workspace-write"}}}`, "f:1:29: agent.plan.mode cannot be widened", "another name"},
		{config.SourceProject, sandbox(`"backend": "auto"`), "f:1:14: a project file may only narrow, so it cannot set sandbox.backend", "--sandbox-backend"},
		{config.SourceProject, sandbox(`"writableRoots": []`), "f:1:14: a project file", "--write"},
		{config.SourceProject, sandbox(`"mode": "workspace-write"`), "f:1:22: a project file", "--sandbox"},
		{config.SourceProject, sandbox(`"limits": {"timeout": "0.1ns"}`), "f:1:36: a project file", "--timeout"},
		{config.SourceProject, `{"permission": {"mode": "standard"}}`, "f:1:25: a project file", "--permission-mode"},
		{config.SourceProject, `{"agent": {"x": {"mode": "workspace-write"}}}`, "f:1:26: a project file", "global"},
	} {
		_, err := FromText(c.source, "f", c.text)
		if got := policy.AsError(err); got == nil || got.Code != policy.InvalidConfig || !strings.HasPrefix(got.Detail, c.detail) || !strings.Contains(got.Hints[0], c.hint) {
			t.Errorf("%s: got %#v", c.text, got)
		}
	}
}
