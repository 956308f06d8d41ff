package layout

import (
	"path/filepath"
	"strings"

	"zuno/pkg/internal/sys/paths"
)

// IsAlias reports whether a resolved path may be a second name for a file that
// comparing paths would miss: a stream, a device, a share that the workspace is
// not on, or a name whose ending Windows drops.
func (l *Layout) IsAlias(path string) bool {
	volume := filepath.VolumeName(path)
	if len(volume) != len("C:") && paths.Fold(volume) != paths.Fold(filepath.VolumeName(l.Workspace.Path)) {
		return true
	}
	for name := range strings.SplitSeq(path[len(volume):], `\`) {
		if name != "" && (!filepath.IsLocal(name) || strings.TrimRight(name, ". ") != name) {
			return true
		}
	}
	return false
}
