// Package host says whether this host can confine a command, and which boundaries
// its kernel gives.
package host

import (
	"slices"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// Capabilities says which boundaries and conveniences depend on the kernel, and
// which of them this one gives.
type Capabilities struct {
	LandlockABI int
	Enforced    []string
	NotEnforced []Gap
}

// Gap is something that this kernel cannot do.
type Gap struct{ Name, Detail string }

// LandlockGaps lists what Landlock cannot enforce under p, though the kernel has it.
//
// A Landlock rule covers everything below its directory, other mounts included.
// So the rule that opens the private home or /tmp also opens what is shown
// there, which keeps only what its mount enforces. One that Zuno makes from outside
// takes in no later mounts.
func LandlockGaps(p policy.Policy, outsideMounts bool) []Gap {
	if !p.Confined() {
		return nil
	}
	l, err := layout.Resolve(p)
	if err != nil || l.ShownInTemporary() == "" {
		return nil
	}
	gaps := []Gap{
		{"host_fifos", "a command can write to a named pipe"},
		{"late_credentials", "a credential that the host creates or replaces during a run is readable"},
		{"late_mounts", "a file system that the host mounts during a run is writable"},
		{"late_mount_truncation", "files can be emptied on a file system that the host mounts during a run"},
	}
	dir, where := l.ShownInTemporary(), "a temporary directory"
	if paths.Within(dir, l.Home.Path) {
		where = "the private home"
	}
	if outsideMounts {
		gaps = gaps[:2]
	}
	if !l.ShowsLateCredentials() {
		gaps = slices.Delete(gaps, 1, 2)
	}
	for i, gap := range gaps {
		gaps[i].Detail = "in " + dir + " and whatever else is shown below " + where + ", " + gap.Detail
	}
	return gaps
}
