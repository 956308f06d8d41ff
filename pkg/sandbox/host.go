package sandbox

import (
	"slices"

	"zuno/pkg/internal/confine/host"
	"zuno/pkg/internal/confine/trust"
	"zuno/pkg/policy"
)

// Launcher is what the trust check found of the program that builds sandboxes.
type Launcher = trust.Launcher

// Inspect checks the platform, and that its launcher (bwrap or sandbox-exec) can
// be trusted. It returns what it saw even of a launcher that fails.
func Inspect() (*Launcher, error) { return host.Inspect() }

// Discover builds a minimal sandbox to learn whether this host can, and returns
// the launcher's version. [Prepare] does this only after a failure.
func Discover(network policy.Network) (version string, err error) { return host.Discover(network) }

// Nested is an error inside a Zuno sandbox, and otherwise nil.
func Nested() error { return host.Nested() }

// Capabilities says which boundaries and conveniences depend on the kernel, and
// which of them this one gives.
type Capabilities struct {
	LandlockABI int      `json:"landlockABI"`
	Enforced    []string `json:"enforced"`
	NotEnforced []Gap    `json:"notEnforced"`
}

// Gap is something that this kernel cannot do.
type Gap struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
}

// HostCapabilities describes the running kernel.
func HostCapabilities() Capabilities {
	found := host.Describe()
	c := Capabilities{LandlockABI: found.LandlockABI, Enforced: found.Enforced, NotEnforced: []Gap{}}
	for _, gap := range found.NotEnforced {
		c.NotEnforced = append(c.NotEnforced, Gap(gap))
	}
	return c
}

// Under returns what is left of a host's capabilities under p. A read-only
// workspace below a temporary directory loses those that Landlock gives.
func (c Capabilities) Under(p policy.Policy) Capabilities {
	if c.LandlockABI == 0 {
		return c
	}
	c.Enforced, c.NotEnforced = slices.Clone(c.Enforced), slices.Clone(c.NotEnforced)
	for _, gap := range host.LandlockGaps(p, slices.Contains(c.Enforced, "outside_mounts")) {
		if i := slices.Index(c.Enforced, gap.Name); i >= 0 {
			c.Enforced, c.NotEnforced = slices.Delete(c.Enforced, i, i+1), append(c.NotEnforced, Gap(gap))
		}
	}
	return c
}
