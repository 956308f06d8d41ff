package lookup

import (
	"path/filepath"
	"strings"
)

// Tidy takes "." and ".." out of a path, since the directory that they count from may go.
// Links stay for the sandbox to judge: a command may have made them.
func Tidy(path string) string {
	if up := strings.LastIndex(filepath.ToSlash(path)+"/", "/../"); up >= 0 && len(Follow(path[:up]).Links) > 0 {
		return path
	}
	return filepath.Clean(path)
}
