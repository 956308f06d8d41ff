package cover

import "zuno/pkg/internal/confine/layout"

// Sandbox is one that is running.
type Sandbox struct {
	// Add makes more mounts in it.
	Add func([]layout.Mount) error
	// Root is where the host can read its files.
	Root string
	// End kills every process in it.
	End func()
}
