package sandbox

import (
	"cmp"
	"strings"

	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// useCache points env at the sandbox's cache.
func useCache(p policy.Policy, l *layout.Layout, env *environment) {
	if l.Cache.Path == "" {
		return
	}
	// Seeding looks for the host's stores, so it needs the variables as they were.
	original := newEnvironment(env.entries)
	getenv := func(name string) string {
		value, _ := original.get(name)
		return value
	}
	use := home.Use{
		Dir: l.Cache.Path, Throwaway: l.Cache.Info == nil,
		Offline:   p.Network != policy.NetworkAllow && len(p.AllowedDomains) == 0 && len(p.HostPorts) == 0,
		Workspace: l.Workspace.Path, Home: cmp.Or(getenv("HOME"), paths.Home()), Getenv: getenv, View: l,
	}
	use.LinkTools()
	env.seed = use.Seed
	for _, entry := range use.Environment() {
		name, _, _ := strings.Cut(entry, "=")
		env.put(name, entry)
	}
}
