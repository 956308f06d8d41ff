package config

import (
	"fmt"
	"slices"

	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

const (
	keyAllowedDomains = "sandbox.allowedDomains"
	keyDeniedDomains  = "sandbox.deniedDomains"
	keyHostPorts      = "sandbox.hostPorts"
)

type domains func(*Config) *[]string

func (domains) Kind() Kind                     { return KindDomains }
func (domains) Choices() []string              { return nil }
func (field domains) store(c *Config, v Value) { *field(c) = append(*field(c), v.Items...) }

func (domains) parse(text string, from Origin) (Value, error) {
	if err := proxy.CheckEntry(text); err != nil {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s: %v", from.Name, flags.Quote(text), err).Hint(proxy.EntryHint)
	}
	return Value{Items: []string{text}}, nil
}

type ports func(*Config) *[]policy.PortMap

func (ports) Kind() Kind        { return KindPorts }
func (ports) Choices() []string { return nil }

func (field ports) store(c *Config, v Value) {
	for _, item := range v.Items {
		ports, _ := policy.ParsePortMap(item) // parse has checked it
		*field(c) = append(*field(c), ports)
	}
}

func (ports) parse(text string, from Origin) (Value, error) {
	if _, ok := policy.ParsePortMap(text); !ok {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("give a port from 1 to 65535, or two as HOST:SANDBOX, such as 8080:3000")
	}
	return Value{Items: []string{text}}, nil
}

func (a Assignment) opensNetwork() bool { return a.Setting.opensNetwork && hasItems(a.Value) }

func (a Assignment) deniesNetwork() bool {
	return a.Setting.Key == KeyNetwork && a.Origin.Source != SourceDefault && policy.Network(a.Value.Choice) == policy.NetworkDeny
}

// closes reports whether a rules out a way through the network that another layer granted.
func (a Assignment) closes(grant Assignment) bool {
	if a.Origin.Source <= grant.Origin.Source {
		return false
	}
	// A port of the host's may be a proxy that knows nothing of denied domains.
	bypassed := a.Setting.Key == keyDeniedDomains && grant.Setting.Key == keyHostPorts
	limitsNetwork := (a.Setting.Key == KeyNetwork || a.Setting.Key == keyAllowedDomains || bypassed) && a.Setting.restricts(a.Value)
	return a.deniesNetwork() || a.Origin.Source == SourceManaged && limitsNetwork
}

// closeNetwork takes those grants out of force. Only a denial that is in force
// counts: clearing the domains under a later "allow" would open every host.
func (c *Config) closeNetwork() {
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
				c.overrule(grant, &all[i])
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
	for _, grant := range c.all {
		if !grant.opensNetwork() {
			continue
		}
		for _, a := range slices.Backward(c.all) {
			if a.Setting.Key != KeyNetwork || a.Origin.Source != grant.Origin.Source {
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
