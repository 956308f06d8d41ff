package probe

import (
	"errors"
	"slices"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// tryOutsideMounts adds the one capability that no version number tells, since a
// container or a security module may take it away.
func (r *Report) tryOutsideMounts(p policy.Policy) {
	const name = "outside_mounts"
	helpers, err := layout.HelperDir(p)
	if slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Name == CheckDiscovery && c.Status == Failed }) {
		err = errors.New("there is no sandbox to mount in")
	}
	if err == nil {
		err = bwrap.TryOutsideMounts(helpers)
	}
	if err == nil {
		r.Capabilities.Enforced = append(r.Capabilities.Enforced, name)
	} else {
		r.Capabilities.NotEnforced = append(r.Capabilities.NotEnforced, sandbox.Gap{Name: name, Detail: err.Error()})
	}
}
