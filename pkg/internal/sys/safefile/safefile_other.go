//go:build !linux

package safefile

// WithoutCapabilities calls act: only Linux has capabilities.
func WithoutCapabilities(act func() error) error { return act() }
