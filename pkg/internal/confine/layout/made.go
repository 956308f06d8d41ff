package layout

import (
	"io/fs"
	"slices"

	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/text/filter"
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

// Filtered is what a command may read at path, if the host's file holds text.
func (l *Layout) Filtered(path, text string) string {
	if s := l.tree.nearest(path).screen; s != nil && !s.asItIs {
		return filter.Apply(text, s.options)
	}
	return text
}

// contentMatters reports whether an edit to the host's file could change the view.
func (l *Layout) contentMatters(path string) bool {
	return l.tree.nearest(path).screen != nil || slices.ContainsFunc(l.Mounts, func(m Mount) bool { return m.Kind == mount.Made && m.Source.Path == path })
}
