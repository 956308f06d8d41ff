package configfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/policy"
)

// randomText sets each row of the table with this chance, so new rows are covered too.
func randomText(r *rand.Rand, chance float64) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	root := map[string]any{}
	for setting := range config.Settings() {
		if aboutModels(setting) || setting.ProfileOnly || r.Float64() > chance {
			continue
		}
		object, parts := root, strings.Split(strings.Replace(setting.Key, config.AnyName, pick("build", "plan", "other"), 1), ".")
		for _, part := range parts[:len(parts)-1] {
			if object[part] == nil {
				object[part] = map[string]any{}
			}
			object = object[part].(map[string]any)
		}
		switch last := parts[len(parts)-1]; setting.Type.Kind() {
		case config.KindChoice:
			object[last] = pick(setting.Type.Choices()...)
		case config.KindRules:
			object[last] = map[string]string{pick("*", "make *"): pick("allow", "ask", "ask", "deny"), pick("make", "git *", "/a"): pick("ask", "deny")}
		case config.KindSize:
			object[last] = pick("0", "1M", "512M", "2G")
		case config.KindCount:
			object[last] = pick("0", "1", "256", "8192", "8192", "9000")
		case config.KindDuration:
			object[last] = pick("0", "0.1ns", "1s", "1m", "1h")
		case config.KindDomains:
			object[last] = []string{pick("a.test", "*.a.test"), pick("b.test:22", "192.0.2.1")}[:r.IntN(3)]
		case config.KindPorts:
			object[last] = []string{pick("3000", "8080:3000")}[:r.IntN(2)]
		case config.KindPaths, config.KindNames:
			object[last] = []string{pick("a", "b"), pick("c", "d")}[:r.IntN(3)]
		}
	}
	text, _ := json.Marshal(root)
	return string(text)
}

func randomTrustedLayers(r *rand.Rand) []config.Layer {
	layers := []config.Layer{config.Defaults()}
	for _, source := range []config.Source{config.SourceGlobal, config.SourceNamedFile, config.SourceContent, config.SourceVariable, config.SourceFlag, config.SourceManaged} {
		chance := []float64{0, 0.1, 0.4}[r.IntN(3)]
		if layer, err := FromText(source, source.String(), randomText(r, chance)); err == nil {
			layers = append(layers, layer)
		}
	}
	return layers
}

// authority is what a request gets on one host.
type authority struct {
	runs bool
	decide.Outcome
	policy policy.Policy
}

func authorityOf(c config.Config, agent string, host decide.Host) authority {
	request, err := c.Request(agent)
	if err != nil {
		return authority{}
	}
	outcome, err := decide.Resolve(request, host)
	return authority{err == nil, outcome, outcome.Apply(c.Policy)}
}

// looserRules reports whether some command or file meets less resistance under with.
func looserRules(with, without decide.Rules) bool {
	resistance := func(rules decide.Rules) (levels []int) {
		keepFirstError := func(v gate.Verdict, err error) {
			level := min(len(v.Questions), 1)
			if err != nil {
				level = 2
			}
			levels = append(levels, level)
		}
		s := gate.Situation{Rules: rules, Outcome: decide.Outcome{Kind: decide.TrustedNative}}
		for _, script := range []string{"make", "make all", "git commit", "$(computed)"} {
			keepFirstError(gate.Judge(gate.Command{Script: script, Dir: "/", Env: []string{"HOME=/h"}}, s))
		}
		keepFirstError(gate.JudgeFile(gate.FileRead, "/a", s))
		keepFirstError(gate.JudgeFile(gate.FileEdit, "/a", s))
		return levels
	}
	return !slices.EqualFunc(resistance(with), resistance(without), func(a, b int) bool { return a >= b })
}

// gain names something that with allows and without does not, or is "".
func gain(with, without authority) string {
	subset := func(a, b []string) bool {
		return !slices.ContainsFunc(a, func(item string) bool { return !slices.Contains(b, item) })
	}
	modes := []policy.Mode{policy.ReadOnly, policy.WorkspaceWrite, policy.DangerFullAccess}
	permissions := []decide.PermissionMode{decide.Strict, decide.Standard, decide.AllowAll}
	p, q := with.policy, without.policy
	switch native := without.runs && without.Kind != decide.Confined; {
	case with.MayAsk && !without.MayAsk && !native:
		return "the question"
	case !with.runs:
		return ""
	case !without.runs:
		return "a run"
	case with.Kind != decide.Confined && !native, with.FallbackEligible && !without.FallbackEligible && !native:
		return "an unconfined run"
	case slices.Index(modes, p.Mode) > slices.Index(modes, q.Mode):
		return "a wider mode"
	case slices.Index(permissions, with.Permission) > slices.Index(permissions, without.Permission):
		return "fewer approvals"
	case p.Caches < q.Caches, p.Ptrace > q.Ptrace:
		return "a cache"
	case p.Network > q.Network, p.Credentials > q.Credentials:
		return "more network or credentials"
	case !subset(p.WritableRoots, q.WritableRoots), !subset(p.PassEnv, q.PassEnv):
		return "a grant"
	case !subset(p.AllowedDomains, q.AllowedDomains), !subset(p.AllowedSockets, q.AllowedSockets), !subset(q.DeniedDomains, p.DeniedDomains),
		len(p.HostPorts) > len(q.HostPorts), len(p.PublishPorts) > len(q.PublishPorts), p.EffectiveNetwork() > q.EffectiveNetwork(),
		p.Network == policy.NetworkAllow && len(p.AllowedDomains) == 0 && len(q.AllowedDomains) > 0:
		return "a way out"
	case !subset(q.HiddenPaths, p.HiddenPaths), !subset(q.ProtectedPaths, p.ProtectedPaths):
		return "a lost restriction"
	case q.Limits.Timeout != 0 && (p.Limits.Timeout == 0 || p.Limits.Timeout > q.Limits.Timeout):
		return "more time"
	case q.Limits.Memory != 0 && (p.Limits.Memory == 0 || p.Limits.Memory > q.Limits.Memory):
		return "more memory"
	case cmp.Or(p.Limits.PIDs, policy.DefaultPIDs) > cmp.Or(q.Limits.PIDs, policy.DefaultPIDs):
		return "more processes"
	}
	return ""
}

// checkNoGain reports whether any of the texts was a valid project file that set something.
func checkNoGain(t *testing.T, trusted []config.Layer, projectTexts ...string) bool {
	t.Helper()
	var project config.Layer
	for _, text := range projectTexts {
		if layer, err := FromText(config.SourceProject, "project", text); err == nil { // otherwise nothing runs
			project = append(project, layer...)
		}
	}
	if len(project) == 0 {
		return false
	}
	without, with := config.Merge(trusted...), config.Merge(append(slices.Clip(trusted), project)...)
	if looserRules(with.Rules, without.Rules) {
		t.Fatalf("%q loosened the rules, over:\n%s", projectTexts, describe(without))
	}
	for _, agent := range with.AgentNames() {
		baseline := agent
		if !slices.Contains(without.AgentNames(), agent) {
			baseline = config.AgentBuild
		}
		for _, goos := range []string{"linux", "darwin", "windows"} {
			for _, failure := range []*policy.Error{nil, {Code: policy.BubblewrapNotFound}, {Code: policy.UntrustedLauncher}} {
				host := decide.Host{OS: goos, Failure: failure}
				if what := gain(authorityOf(with, agent, host), authorityOf(without, baseline, host)); what != "" {
					t.Fatalf("%q gained %s for %s on %s (%v), over:\n%s", projectTexts, what, agent, goos, failure, describe(without))
				}
			}
		}
	}
	return true
}

func describe(c config.Config) (text string) {
	for _, a := range c.All {
		if a.Origin.Source != config.SourceDefault {
			text += fmt.Sprintln(a.Origin, a.Value)
		}
	}
	return text
}

func TestNoProjectFileYieldsMoreThanItsAbsence(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	rounds, valid := 3000, 0
	if testing.Short() {
		rounds = 500
	}
	for range rounds {
		if checkNoGain(t, randomTrustedLayers(r), randomText(r, 0.06), randomText(r, 0.08), randomText(r, 0.17)) {
			valid++
		}
	}
	if valid < rounds/3 {
		t.Errorf("only %d of %d rounds had a valid project file", valid, rounds)
	}
}

func FuzzProjectFile(f *testing.F) {
	r := rand.New(rand.NewPCG(4, 4))
	for seed := range uint64(20) {
		f.Add(seed, randomText(r, 0.15))
	}
	f.Fuzz(func(t *testing.T, seed uint64, text string) {
		checkNoGain(t, randomTrustedLayers(rand.New(rand.NewPCG(seed, 0))), text)
	})
}
