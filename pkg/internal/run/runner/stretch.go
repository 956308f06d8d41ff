package runner

import (
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// withGrants is p with those grants of other's that a running sandbox may be able to take.
func withGrants(p, other policy.Policy) policy.Policy {
	p.ReadableRoots, p.WritableRoots, p.AllowedDomains = other.ReadableRoots, other.WritableRoots, other.AllowedDomains
	p.PublishPorts, p.HostPorts = other.PublishPorts, other.HostPorts
	return p
}

func holdsAll[Item comparable](list, items []Item) bool {
	return !slices.ContainsFunc(items, func(item Item) bool { return !slices.Contains(list, item) })
}

// stretchesTo reports whether wanted only adds such grants to the policy that a sandbox was
// built for. Its proxy learns of domains through a [domainGate].
func stretchesTo(built, wanted policy.Policy) bool {
	if !holdsAll(wanted.ReadableRoots, built.ReadableRoots) || !holdsAll(wanted.WritableRoots, built.WritableRoots) ||
		!holdsAll(wanted.PublishPorts, built.PublishPorts) || !holdsAll(wanted.HostPorts, built.HostPorts) ||
		!holdsAll(wanted.AllowedDomains, built.AllowedDomains) || built.EffectiveNetwork() != wanted.EffectiveNetwork() {
		return false
	}
	if !slices.Equal(built.AllowedDomains, wanted.AllowedDomains) {
		wasOpen := built.Network == policy.NetworkAllow && len(built.AllowedDomains) == 0
		if _, err := proxy.NewRules(wanted); err != nil || !built.Proxied() || wasOpen {
			return false
		}
	}
	// The first `zuno allow` makes the global file, in a directory that is hidden already.
	wanted.TrustedFiles = slices.DeleteFunc(slices.Clone(wanted.TrustedFiles), func(path string) bool {
		return !slices.Contains(built.TrustedFiles, path) && filepath.Dir(path) == paths.ConfigDir() &&
			filepath.Dir(lookup.Follow(path).Path) == lookup.Follow(paths.ConfigDir()).Path
	})
	if slices.Equal(wanted.TrustedFiles, built.TrustedFiles) {
		wanted.TrustedFiles = built.TrustedFiles
	}
	return plan.SamePolicy(built, withGrants(wanted, built))
}

// stretch brings the sandbox that key's agent had under fewer grants up to key, or else retires it.
func (p *pool) stretch(key poolKey) {
	p.mu.Lock()
	isOpen := slices.ContainsFunc(p.open, func(entry *pooled) bool { return entry.is(key) })
	p.mu.Unlock()
	if isOpen {
		return
	}
	p.retire(func(entry *pooled) bool {
		if entry.agent != key.agent || entry.onTerminal != key.onTerminal || !stretchesTo(entry.policy, key.policy) {
			return false
		}
		entry.policy = key.policy
		return !entry.warm.Widen(key.policy)
	})
}

// canStretch reports whether an agent's sandboxes can take these grants as they run.
func (p *pool) canStretch(agent string, grants policy.Policy) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !slices.ContainsFunc(p.open, func(entry *pooled) bool {
		return entry.agent == agent && !entry.warm.CanWiden(withGrants(entry.warm.Policy(), grants))
	})
}
