//go:build !linux

package paths

// AccountHomes returns [AccountHome], and no others: here, people's home directories are all in one place.
func AccountHomes() (own string, others []string) { return AccountHome(), nil }
