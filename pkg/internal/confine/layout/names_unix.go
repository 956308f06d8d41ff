//go:build unix

package layout

// IsAlias is false: only Windows has second names that resolving leaves as they are.
func (*Layout) IsAlias(string) bool { return false }
