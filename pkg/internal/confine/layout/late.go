package layout

import (
	"path/filepath"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/filter"
)

// ProjectDirs are those in which [ProjectFiles] were screened.
func (l *Layout) ProjectDirs() []string { return l.projectDirs }

// Late is a project's file that a sandbox shows as it is, as it has become since
// that was built.
type Late struct {
	// Cover has no Source, since no mount is there yet.
	Cover
	// Text is what the file holds, and Values are as [filter.Values] has them.
	Text   string
	Values []filter.Value
	// NeedsCover means that it holds a credential, or cannot be read.
	NeedsCover bool
}

// AsScreened is the file at path as l read it, if it did.
func (l *Layout) AsScreened(path string) (file File, text string) {
	if n := l.tree.nearest(path); n.path == path && n.screen != nil {
		return n.screen.File, n.screen.text
	}
	return File{}, ""
}

// ReadLate reads what one of [ProjectFiles] leads to, unless that is not to be filtered.
func (l *Layout) ReadLate(name string, file File) (late Late) {
	n := l.tree.nearest(file.Path)
	if !file.Info.Mode().IsRegular() || n.access.replaced || n.access.hidden || n.access.lockedAway || paths.Within(file.Path, "/proc") || paths.Within(file.Path, "/sys") ||
		(n.path == file.Path && n.screen != nil && n.screen.asItIs) {
		return late
	}
	if l.InDraft(file.Path) {
		if _, own := l.Draft.Find(file.Path); own {
			return late
		}
	}
	s := &screen{options: projectOptions(filepath.Base(name))}
	s.options.Keep = l.keep
	s.read(file, new(lookup.Resolver))
	_, needed := s.copy()
	isTracked := needed && paths.Within(file.Path, l.Workspace.Path) && gitfiles.Enclosing(l.Workspace.Path).Tracks(file.Path)
	return Late{
		Cover: Cover{Mount: Mount{Kind: mount.Readable, Target: file.Path, Source: lookup.File{Path: file.Path}}, OnHost: true, layout: l, screen: s},
		Text:  s.text, Values: filter.Values(s.text, s.options), NeedsCover: needed && !isTracked,
	}
}
