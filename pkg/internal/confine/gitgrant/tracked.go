package gitgrant

import (
	"path"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/mount"
)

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
	_ = gitfiles.Enclosing(l.Workspace.Path).Walk(func(e gitfiles.IndexEntry) { // Git refuses a faulty index
		for name := string(e.Path); found == "" && name != "." && name != "/"; name = path.Dir(name) {
			if covered[name] {
				found = filepath.Join(l.Workspace.Path, name)
			}
		}
	})
	return found
}
