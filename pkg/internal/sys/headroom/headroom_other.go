//go:build !unix

package headroom

// Check returns nil, since this system has no such limits.
func Check() error { return nil }
