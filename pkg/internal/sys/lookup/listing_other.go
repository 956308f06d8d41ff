//go:build !linux

package lookup

// listing is empty: only on Linux is the time for a start worth it.
type listing struct{}

func (*entry) lacks(string) bool { return false }
func (*entry) noteMiss()         {}
