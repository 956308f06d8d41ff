package sandbox

import (
	"slices"

	"zuno/pkg/policy"
)

// Under returns what is left of a host's capabilities under p.
//
// A Landlock rule covers everything below its directory, other mounts included.
// So the rule that opens the private /tmp also opens a read-only workspace
// there, which keeps only what its mount enforces.
func (c Capabilities) Under(p policy.Policy) Capabilities {
	if c.LandlockABI == 0 || !p.Confined() {
		return c
	}
	l, err := resolve(p)
	if err != nil || l.ShownInTemporary() == "" {
		return c
	}
	c.Enforced, c.NotEnforced = slices.Clone(c.Enforced), slices.Clone(c.NotEnforced)
	for _, gap := range [...]Gap{
		{"host_fifos", "a command can write to a named pipe"},
		{"late_credentials", "a credential that the host creates or replaces during a run is readable"},
		{"late_mounts", "a file system that the host mounts during a run is writable"},
		{"late_mount_truncation", "files can be emptied on a file system that the host mounts during a run"},
	} {
		if i := slices.Index(c.Enforced, gap.Name); i >= 0 {
			gap.Detail = "in " + l.ShownInTemporary() + ", which is below a temporary directory, " + gap.Detail + "; move it elsewhere"
			c.Enforced, c.NotEnforced = slices.Delete(c.Enforced, i, i+1), append(c.NotEnforced, gap)
		}
	}
	return c
}
