// Package drafts is what a person does with drafts: list them, see their changes,
// and apply, undo or drop those. `zuno draft`, `zuno try` and the prompt share it.
package drafts

import (
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/policy"
)

// Request says which draft, and which of its changes. Each action reads the fields
// that it has a use for, prints to stdout and stderr, and returns an exit code.
type Request struct {
	// Policy gives the workspace and what is protected or hidden there. Its Draft
	// may be "" if the workspace has just one.
	Policy  policy.Policy
	Surface audit.Surface
	// Paths, if any, choose among the changes. They count from Dir, or if that is
	// "", from where a command would start.
	Paths []string
	Dir   string

	Stat, JSON, Force bool
}
