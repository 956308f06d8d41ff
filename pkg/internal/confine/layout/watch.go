package layout

import (
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/credentials"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
)

// Watch returns a cheap watch on the directories and Git files that l was read from.
func (l *Layout) Watch() *lookup.Watch {
	watch := l.resolver.Watch(l.readAt, func(file File) bool {
		if !file.IsDir() {
			return l.IsWritable(file.Path) || l.contentMatters(file.Path)
		}
		name, n := filepath.Base(file.Path), l.tree.nearest(file.Path)
		masked := n.path == file.Path && n.access.masked && n.claimOf(mount.Hidden) != nil
		return name == "hooks" || name == "modules" || name == "worktrees" || (masked && file.Path != l.stateDir) || slices.Contains(l.listed, file.Path)
	})
	watch.AddWhole(l.readAt, l.walked)
	for _, search := range l.searched {
		watch.AddSearch(search)
	}
	if l.top != nil {
		top, suspects := l.top.Clone(), l.top.Suspects()
		watch.AddOther(func() bool { return !slices.Equal(top.LookAgain().Suspects(), suspects) })
	}
	return watch
}

// noteSearch says that dir is listed, and each wanted name then followed. Other names
// may come and go there without a new layout.
func (b *builder) noteSearch(dir string, wants func(name string, isDir bool) bool) {
	b.searched = append(b.searched, lookup.Search{Dir: dir, Wants: wants})
}

// Difference names a path that a sandbox built for l would treat otherwise than
// one built for now, or is "". It passes over those that are kept up to date.
func (l *Layout) Difference(now *Layout, hasLandlock bool, kept func(path string) bool) string {
	before, after := l.identities(hasLandlock), now.identities(hasLandlock)
	for _, pair := range [...][2]map[place]os.FileInfo{{after, before}, {before, after}} {
		for key, info := range pair[0] {
			if other, ok := pair[1][key]; (!ok || (info != nil && !os.SameFile(info, other))) && (info == nil || !kept(key.path)) {
				return key.path
			}
		}
	}
	for m := range now.OfKind(mount.Made) {
		if content, made := l.MadeContent(m.Target); (!made || content != m.Content) && !kept(m.Target) {
			return m.Target
		}
	}
	return ""
}

// place is a host's path, and what a sandbox makes of it.
type place struct {
	kind mount.Kind
	path string
}

// identities are the host's files that a sandbox depends on. A link has none.
func (l *Layout) identities(hasLandlock bool) map[place]os.FileInfo {
	files := make(map[place]os.FileInfo, len(l.Mounts))
	for _, m := range l.Mounts {
		switch {
		case m.Source.Info == nil, m.Kind == mount.Temporary, m.Kind == mount.Home, m.Kind == mount.Private, m.Kind == mount.Pin, m.Target == l.Cache.Path:
		case hasLandlock && m.Lasting && credentials.IsOftenReplaced(m.Target): // it stays unreadable with no new sandbox
		default:
			files[place{m.Kind, m.Source.Path}] = m.Source.Info
		}
	}
	for _, link := range l.Links {
		files[place{mount.Protected, link.Path}] = nil
	}
	return files
}
