//go:build !linux

package cover

import "zuno/pkg/internal/confine/layout"

// Keeper has nothing to do where rules go by name, and so outlast a file.
type Keeper struct{}

// Keep returns nil.
func Keep(*layout.Layout, Sandbox) *Keeper { return nil }

// MakeRoom does nothing.
func MakeRoom(*layout.Layout) {}

// Tell does nothing.
func (*Keeper) Tell(_, _ []string) {}

// FilteredLate is empty.
func (*Keeper) FilteredLate() []string { return nil }

// Stop does nothing.
func (*Keeper) Stop() {}

// Failure is nil.
func (*Keeper) Failure() error { return nil }

// Adopt leaves every difference to a new sandbox.
func (*Keeper) Adopt(*layout.Layout) (stale string) { return "" }

// Include does nothing.
func (*Keeper) Include(*layout.Layout, func(string) bool) {}

// Keeps is false.
func (*Keeper) Keeps(string) bool { return false }

// Check is true.
func (*Keeper) Check() bool { return true }
