package config

import (
	"cmp"
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// The built-in agents.
const (
	AgentBuild = "build" // narrows nothing
	AgentPlan  = "plan"  // is always read-only
)

// AgentNames lists the agents, sorted.
func (c *Config) AgentNames() (names []string) {
	for _, a := range c.InForce {
		if a.Setting.Key == KeyAgentMode {
			names = append(names, a.Entry)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// AgentMode returns the most that the named agent's contract allows.
func (c *Config) AgentMode(name string) (policy.Mode, error) {
	for _, a := range c.Effective {
		if a.Setting.Key == KeyAgentMode && a.Entry == name {
			return policy.Mode(a.Value.Choice), nil
		}
	}
	const mostListed = 20
	names := c.AgentNames()
	err := flags.Suggest(policy.Errorf(policy.InvalidConfig, "there is no agent %s", flags.Quote(name)), name, names)
	if len(names) > mostListed {
		names = append(names[:mostListed], "...")
	}
	return 0, err.Hint("the agents are %s; agent.NAME.mode in a config file defines another", strings.Join(names, ", "))
}

// Widens reports whether an agent's commands may do more than the chosen one's.
func (c *Config) Widens(agent string) (bool, error) {
	asked, err := c.Request(agent)
	if err != nil {
		return false, err
	}
	own, err := c.Request("")
	mode := decide.Narrower(asked.Mode, asked.AgentMode)
	return decide.Narrower(mode, decide.Narrower(own.Mode, own.AgentMode)) != mode, err
}

// UseNative chooses the native backend as the flag does, but exports nothing.
func (c *Config) UseNative() {
	c.Policy.Backend, c.choseNative = policy.BackendNative, true
}

// Request is what the layers ask for on behalf of an agent, or of the chosen
// one if agent is "".
func (c *Config) Request(agent string) (decide.Request, error) {
	agent = cmp.Or(agent, c.Agent)
	agentMode, err := c.AgentMode(agent)
	if err == nil {
		err = cmp.Or(c.checkNetwork(), c.checkWithoutProject(agent))
	}
	if err != nil {
		return decide.Request{}, err
	}
	return c.request(agent, agentMode), nil
}

// checkWithoutProject keeps a project from lifting a refusal. By narrowing a
// danger-full-access request that is invalid, it could otherwise get a native run.
func (c *Config) checkWithoutProject(agent string) error {
	fromProject := func(a Assignment) bool { return a.Origin.Source == SourceProject }
	if !slices.ContainsFunc(c.InForce, fromProject) {
		return nil
	}
	trusted := Merge(slices.DeleteFunc(slices.Clone(c.All), fromProject))
	agentMode, err := trusted.AgentMode(agent)
	if err != nil { // the project's own agent stands in for the default one
		agent = AgentBuild
		agentMode, _ = trusted.AgentMode(agent)
	}
	_, err = decide.Resolve(trusted.request(agent, agentMode), decide.Host{})
	return err
}

func (c *Config) request(agent string, agentMode policy.Mode) decide.Request {
	r := decide.Request{
		Mode: c.Policy.Mode, AgentMode: agentMode, Backend: c.Policy.Backend,
		OnUnavailable: c.OnUnavailable, Permission: c.Permission, BackendSet: c.choseNative,
	}
	modeLevel := c.Origin(KeyMode).level()
	for _, a := range c.InForce {
		setting := a.Setting
		if a.Origin.Source == SourceDefault || setting.Key == KeyAgentMode && a.Entry != agent {
			continue
		}
		r.ModeSet = r.ModeSet || setting.Key == KeyMode
		r.BackendSet = r.BackendSet || setting.Key == KeyBackend
		r.OnUnavailableSet = r.OnUnavailableSet || setting.Key == KeyOnUnavailable
		restricts := setting.restricts != nil && setting.restricts(a.Value)
		if restricts {
			restriction := decide.Restriction{Name: a.Origin.String(), BelowMode: a.Origin.level() < modeLevel}
			if !slices.Contains(r.Restrictions, restriction) {
				r.Restrictions = append(r.Restrictions, restriction)
			}
		}
		if a.Origin.Source == SourceManaged {
			noteManaged(&r, a, restricts)
		}
	}
	return r
}

func noteManaged(r *decide.Request, a Assignment, restricts bool) {
	switch m, key := &r.Managed, a.Setting.Key; {
	case restricts || a.Setting.confines != nil && a.Setting.confines(a.Value):
		m.Requires = cmp.Or(m.Requires, a.Origin.String())
	case key == KeyBackend, key == KeyMode && r.AgentMode == policy.DangerFullAccess:
		m.Native = true
	case key == KeyOnUnavailable:
		m.Fallback = true
	case key == KeyPermission:
		m.Permission = true
	}
}
