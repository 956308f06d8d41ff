//go:build !linux

package dirlock

// IsMarked is false: Seatbelt keeps a command from making the directory at all.
func IsMarked(string) bool { return false }
