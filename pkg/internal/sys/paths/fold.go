package paths

import "runtime"

// Fold returns the form in which to compare the names of files and variables.
// On Windows it is in upper case. Only ASCII is changed, since Unicode's rules
// would join names that Windows keeps apart.
func Fold(name string) string {
	if runtime.GOOS != "windows" {
		return name
	}
	folded := []byte(name)
	for i, char := range folded {
		if 'a' <= char && char <= 'z' {
			folded[i] -= 'a' - 'A'
		}
	}
	return string(folded)
}
