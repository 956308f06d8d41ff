package config

import (
	"fmt"
	"slices"

	"zuno/pkg/policy"
)

func (a Assignment) opensNetwork() bool { return a.Setting.opensNetwork && hasItems(a.Value) }

func (a Assignment) deniesNetwork() bool {
	return a.Setting.Key == KeyNetwork && a.Origin.Source != SourceDefault && policy.Network(a.Value.Choice) == policy.NetworkDeny
}

// closes reports whether a rules out a way through the network that another layer granted.
func (a Assignment) closes(grant Assignment) bool {
	if a.Origin.level() <= grant.Origin.level() {
		return false
	}
	// A port of the host's may be a proxy that knows nothing of denied domains.
	bypassed := a.Setting.Key == keyDeniedDomains && grant.Setting.Key == keyHostPorts
	limitsNetwork := (a.Setting.Key == KeyNetwork || a.Setting.Key == keyAllowedDomains || bypassed) && a.Setting.restricts(a.Value)
	return a.deniesNetwork() || a.Origin.Source == SourceManaged && grant.Origin.Source != SourceManaged && limitsNetwork
}

// dropClosedGrants takes out of force the grants that a higher layer rules out. Only a denial that is in force
// counts: clearing the domains under a later "allow" would open every host.
func (c *Config) dropClosedGrants() {
	if !slices.ContainsFunc(c.InForce, Assignment.opensNetwork) {
		return
	}
	all := slices.Clone(c.InForce)
	denial := slices.IndexFunc(all, Assignment.deniesNetwork)
	c.InForce = slices.DeleteFunc(c.InForce, func(grant Assignment) bool {
		if !grant.opensNetwork() {
			return false
		}
		closed := false
		for i, a := range slices.Backward(all) {
			if closed = a.closes(grant); !closed {
				continue
			}
			if a.Origin.Source == SourceManaged {
				c.overrideByManaged(grant, &all[i])
			} else {
				c.Overridden = append(c.Overridden, grant)
			}
			break
		}
		if grant.Origin.Source == SourceManaged && denial >= 0 {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s leaves a way out: managed policy sets %s", all[denial].Origin, grant.Origin))
		}
		return closed
	})
}

// checkNetwork refuses a layer that both denies the network and opens it.
func (c *Config) checkNetwork() error {
	for _, grant := range c.All {
		if !grant.opensNetwork() {
			continue
		}
		for _, a := range slices.Backward(c.All) {
			if a.Setting.Key != KeyNetwork || a.Origin.level() != grant.Origin.level() {
				continue
			}
			if a.deniesNetwork() {
				return policy.Errorf(policy.InvalidConfig, "%s contradicts %s, which denies the network", grant.Origin, a.Origin).
					Hint("drop one of them; without the denial, all else is still denied")
			}
			break
		}
	}
	return nil
}

// keepNetworkOpen takes a built-in profile's domains out of force where every host is
// allowed. They are meant as a grant, and would shut out all the others.
func (c *Config) keepNetworkOpen() {
	isDomains := func(a Assignment) bool { return a.Setting.Key == keyAllowedDomains && hasItems(a.Value) }
	first := slices.IndexFunc(c.InForce, isDomains)
	if first < 0 || slices.ContainsFunc(c.InForce, func(a Assignment) bool {
		return isDomains(a) && !a.Origin.BuiltIn || a.Setting.Key == KeyNetwork && a.Setting.restricts(a.Value)
	}) {
		return
	}
	c.Overridden = append(c.Overridden, c.InForce[first])
	c.InForce = slices.Delete(c.InForce, first, first+1)
}

// MayAddDomain reports whether managed policy leaves the user free to allow another domain.
func (c *Config) MayAddDomain() bool {
	grant := Assignment{Setting: settingFor(keyAllowedDomains), Origin: Origin{Source: SourceFlag}}
	return !slices.ContainsFunc(c.InForce, func(a Assignment) bool { return a.closes(grant) })
}
