//go:build !linux

package paths

// OtherHomes is empty: here, people's home directories are all in one place.
func OtherHomes() []string { return nil }
