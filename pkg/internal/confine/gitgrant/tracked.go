package gitgrant

import (
	"path"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
)

// maxIndex is room for about two million files.
const maxIndex = 256 << 20

// tracked names a path of the workspace that has a mount of this kind and is in the index, or is "".
func tracked(l *layout.Layout, kind mount.Kind) (found string) {
	var covered map[string]bool
	for m := range l.OfKind(kind) {
		if name, ok := strings.CutPrefix(m.Target, l.Workspace.Path+"/"); ok && m.IsPresent() {
			if covered == nil {
				covered = map[string]bool{}
			}
			covered[name] = true
		}
	}
	if covered == nil || l.GitDir == "" {
		return ""
	}
	common := gitfiles.Pointer(lookup.Join(l.GitDir, "commondir"), "", l.GitDir)
	if common == "" {
		common = l.GitDir
	}
	hashSize := gitfiles.HashSize(lookup.ReadSmall(lookup.Join(common, "config")))
	shared, _ := filepath.Glob(filepath.Join(l.GitDir, "sharedindex.*"))
	for _, file := range append(shared, filepath.Join(l.GitDir, "index")) {
		index, _ := read(file, maxIndex)
		_, _ = gitfiles.WalkIndex(index, hashSize, func(e gitfiles.IndexEntry) { // Git refuses a faulty one
			for name := string(e.Path); found == "" && name != "." && name != "/"; name = path.Dir(name) {
				if covered[name] {
					found = filepath.Join(l.Workspace.Path, name)
				}
			}
		})
	}
	return found
}
