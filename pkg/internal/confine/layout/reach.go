package layout

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
)

// InHome reports whether path lies in the private home itself, and not in
// something that is mounted there.
func (l *Layout) InHome(path string) bool { return l.accessAt(path).inHome }

// HasLink reports whether the sandbox has a copy of the host's link at path.
func (l *Layout) HasLink(path string) bool {
	n := l.tree.nearest(path)
	return n.path == path && n.claimOf(mount.Link) != nil
}

// Reach finds where an absolute path leads for a command, whose private places
// have other links than the host's. keptAt is [Home.KeptAt].
func (l *Layout) Reach(path string, keptAt func(path string) string) string {
	if runtime.GOOS != "linux" {
		return lookup.Follow(path).Path
	}
	const maxLinks = 40
	at, rest := "/", path
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, name)
		if target := l.linkAt(next, keptAt); target != "" && name != ".." && links < maxLinks {
			if links, rest = links+1, target+"/"+rest; filepath.IsAbs(target) {
				at = "/"
			}
		} else {
			at = next
		}
	}
	return at
}

// linkAt is the text of the link that a command finds at path, or "".
func (l *Layout) linkAt(path string, keptAt func(string) string) string {
	switch n := l.tree.nearest(path); {
	case l.InDraft(path):
		if info, own := l.Draft.Find(path); info == nil {
			return ""
		} else if own {
			path = l.Draft.Upper() + path[len(l.Workspace.Path):]
		}
	case !n.access.replaced || !l.IsPrivate(path):
	case n.path == path && n.claimOf(mount.Link) != nil:
		return n.claimOf(mount.Link).Link
	case n.access.inHome && (n.path != path || !n.showsAnything()):
		path = keptAt(path)
	default:
		return ""
	}
	target, _ := os.Readlink(path)
	return target
}

// KeptAt is where the host has a path of the private home, or "" if that is thrown away.
func (h Home) KeptAt(path string) string {
	if h.Store == nil {
		return ""
	}
	return h.Store.Home + path[len(h.Path):]
}
