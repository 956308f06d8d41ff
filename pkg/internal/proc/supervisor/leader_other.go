//go:build !linux

package supervisor

// IsLeader is false, since only Linux gives a command a terminal of its own.
func IsLeader([]string) bool { return false }

// Lead is never called here.
func Lead([]string) int { panic("no leader on this system") }
