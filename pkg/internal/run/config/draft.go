package config

import (
	"slices"
	"strings"

	"zuno/pkg/policy"
)

// UseDraft has commands work in the named draft, if there is one. A draft can have no
// other writable root, and those of a workspace or a profile were not asked for with it.
func (c *Config) UseDraft(name string) {
	if c.Policy.Draft = name; name == "" || c.Policy.Mode == policy.ReadOnly {
		return
	}
	c.Policy.WritableRoots = nil
	c.InForce = slices.DeleteFunc(c.InForce, func(a Assignment) bool {
		if a.Setting.Key != KeyWritableRoots {
			return false
		}
		if a.Origin.Section == "" || !hasItems(a.Value) {
			a.Setting.Type.store(c, a.Value)
			return false
		}
		c.Overridden = append(c.Overridden, a)
		c.Warnings = append(c.Warnings, a.Origin.String()+" has no effect in a draft, so commands cannot write "+strings.Join(a.Value.Items, ", "))
		return true
	})
	c.Effective = effective(c.InForce)
}
