package layout

import (
	"io/fs"
	"slices"

	"zuno/pkg/internal/sys/mount"
)

// Perm is the permissions of a file that stands in for the host's.
func (m Mount) Perm() fs.FileMode {
	if m.Kind != mount.Made || m.Source.Info == nil {
		return 0o444
	}
	return m.Source.Info.Mode().Perm()
}

// MadeContent is what a command reads at path, if Zuno made that.
func (l *Layout) MadeContent(path string) (content string, made bool) {
	i := slices.IndexFunc(l.Mounts, func(m Mount) bool { return m.Kind == mount.Made && m.Target == path })
	if i < 0 {
		return "", false
	}
	return l.Mounts[i].Content, true
}

// contentMatters reports whether an edit to the host's file could change the view.
func (l *Layout) contentMatters(path string) bool {
	return l.tree.nearest(path).screen != nil || slices.ContainsFunc(l.Mounts, func(m Mount) bool { return m.Kind == mount.Made && m.Source.Path == path })
}
