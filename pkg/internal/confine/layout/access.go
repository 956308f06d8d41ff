package layout

import (
	"slices"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// Unless a method says otherwise, its path is absolute and has no link in it.

func (l *Layout) accessAt(path string) access { return l.tree.nearest(path).access }

// Locate finds where a path leads on the host. A relative one counts from dir.
func (*Layout) Locate(dir, path string) File { return lookup.Follow(lookup.Join(dir, path)).File }

// IsVisible reports whether the host's path is there in the sandbox, masks aside.
func (l *Layout) IsVisible(path string) bool { return !l.accessAt(path).replaced }

// IsWritable reports whether path lies in a writable root. It may still be
// protected or hidden.
func (l *Layout) IsWritable(path string) bool { return l.accessAt(path).inRoot }

// IsGuarded reports whether path lies in a writable root, but is protected or hidden.
func (l *Layout) IsGuarded(path string) bool {
	a := l.accessAt(path)
	return a.inRoot && !a.writable()
}

// IsHidden reports whether path, which may have links in it, leads to something hidden.
func (l *Layout) IsHidden(path string) bool { return l.accessAt(lookup.Follow(path).Path).hidden }

// IsHiddenAt is [Layout.IsHidden] for a path that has no link in it, as commands see it.
func (l *Layout) IsHiddenAt(path string) bool { return l.accessAt(path).hidden }

// InGrantedRepository reports whether path is Git metadata that a command may
// write, with tripwires to check it afterwards.
func (l *Layout) InGrantedRepository(path string) bool {
	return l.Git != nil && paths.Within(path, l.Git.Repository.Path)
}

// HasSocket reports whether the host's socket at path may be connected to.
func (l *Layout) HasSocket(path string) bool { return l.tree.claimOver(mount.Socket, path) != nil }

// HasDevice reports whether a device of the host's is in the sandbox too.
func (l *Layout) HasDevice(path string) bool {
	return l.accessAt(path).device || paths.Within(path, "/dev/pts") || path == "/dev/ptmx" || slices.Contains(StandardDevices(), path)
}

// InOwnDirectory reports whether path lies below a writable directory of the
// sandbox's own: a temporary one, or the private home.
func (l *Layout) InOwnDirectory(path string) bool { return l.accessAt(path).inTemporary }

// ShowsLateCredentials reports whether a hidden path lies in a read-only directory
// where Landlock cannot help.
func (l *Layout) ShowsLateCredentials() bool { return l.showsLateCredentials }

// ShownInTemporary is a read-only directory of the host's inside one that is the
// sandbox's own, or "".
func (l *Layout) ShownInTemporary() string {
	for m := range l.OfKind(mount.Readable) {
		if m.IsDir() && l.accessAt(m.Target).inTemporary {
			return m.Target
		}
	}
	return ""
}

// IsProtected reports whether path must stay as it is, even if it is filtered as well.
func (l *Layout) IsProtected(path string) bool { return l.tree.claimOver(mount.Protected, path) != nil }

// IsProtectedByPolicy reports whether the policy itself names path, or a directory above it.
func (l *Layout) IsProtectedByPolicy(path string) bool {
	return l.tree.isConfigured(mount.Protected, path)
}

// CanWrite implements [home.View].
func (l *Layout) CanWrite(path string) bool { return l.accessAt(path).writable() }

// CanRead implements [home.View].
func (l *Layout) CanRead(path string) bool {
	a := l.accessAt(path)
	return !a.replaced && !a.hidden && !paths.Within(path, "/proc")
}

// IsOwn implements [home.View].
func (l *Layout) IsOwn(path string) bool {
	a := l.accessAt(path)
	return a.replaced && a.inTemporary && !a.sealed
}
