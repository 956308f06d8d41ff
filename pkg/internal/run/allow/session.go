package allow

import (
	"cmp"
	"reflect"
	"slices"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// CheckForSession judges grants for a prompt that is running, where a line may have been
// pasted from a command's output. The settings are those before and after them.
func CheckForSession(before, after *config.Config, grants config.Layer) error {
	p := before.Policy
	l, err := withoutGrants(p)
	if err != nil {
		return err
	}
	for i, a := range grants {
		spelt := Spell(grants[i : i+1])[0]
		if !slices.ContainsFunc(after.Effective, func(b config.Assignment) bool { return b.Origin == a.Origin && reflect.DeepEqual(b.Value, a.Value) }) {
			return policy.Errorf(policy.PermissionDenied, "%s would have no effect: managed policy or the project's config overrides it", spelt).
				Hint("`zuno debug config` shows the setting")
		}
		if givesCredential(l, a) {
			return policy.Errorf(policy.PermissionDenied, "%s gives a credential or a whole home, which the prompt never grants", spelt).
				Hint("if you mean it, start zuno with that flag")
		}
	}
	if narrowsNetwork(p, after.Policy) {
		return policy.Errorf(policy.InvalidConfig, "every host is allowed already, and a domain would shut out the others").Hint("if you want that, add --network loopback")
	}
	return cmp.Or(check(p, *after, grants), checkPorts(p, after.Policy))
}

// checkPorts refuses one with which no sandbox could be built, since a grant cannot be taken back.
func checkPorts(was, now policy.Policy) error {
	for _, m := range now.HostPorts {
		if m.Sandbox < proxy.LowestInnerPort {
			return policy.Errorf(policy.InvalidPolicy, "nothing can listen on port %d inside the sandbox", m.Sandbox).
				Hint("choose a port from %d up with --host-port HOST:SANDBOX", proxy.LowestInnerPort)
		}
	}
	for _, m := range now.PublishPorts {
		if !slices.Contains(was.PublishPorts, m) {
			withdraw, err := proxy.Publish(m.Host, func(proxy.Conn) {})
			if err != nil {
				return err
			}
			withdraw()
		}
	}
	return nil
}

func givesCredential(l *layout.Layout, a config.Assignment) bool {
	if a.Setting.Type.Kind() != config.KindPaths {
		return a.Setting.Flag == "--credentials" || a.Setting.Flag == "--pass-env" || a.Setting.Flag == config.SecretFlag
	}
	return slices.ContainsFunc(a.Value.Items, func(path string) bool {
		found := lookup.Follow(path).Path
		_, filtered := l.MadeContent(found)
		return filtered || l.IsHidden(path) || l.IsBroad(found) || paths.Within(lookup.Follow(paths.Home()).Path, found)
	})
}

func narrowsNetwork(was, now policy.Policy) bool {
	return was.Network == policy.NetworkAllow && len(was.AllowedDomains) == 0 && now.Network == was.Network && len(now.AllowedDomains) > 0
}
