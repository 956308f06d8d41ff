//go:build !linux

package secret

// Conceal does nothing: this platform has no /proc.
func Conceal() error { return nil }
