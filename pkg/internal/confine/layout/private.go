package layout

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
)

// peoplesDirs hold home directories.
var peoplesDirs = [...]string{"/home", "/Users"}

// privateDirs hold what people keep or attach, and nothing that the system needs.
var privateDirs = [...]string{"/root", "/var/root", "/mnt", "/media", "/run/media", "/run/user", "/Volumes"}

// systemDirs are never private, though an account or a container may have one as its home.
var systemDirs = [...]string{
	"/", "/bin", "/sbin", "/lib", "/etc", "/dev", "/proc", "/sys", "/run", "/opt", "/var", "/var/lib",
	"/usr", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/local", "/private/var", "/private/etc",
}

// claimPrivate takes the private places out of sight, but for those that a grant covers.
func (b *builder) claimPrivate(otherHomes []string) {
	if !b.policy.Confined() || runtime.GOOS == "windows" {
		return
	}
	if home := b.follow(paths.Home()); b.canReplace(home.File) {
		b.Home.Path = home.Path
		b.claim(Mount{Kind: mount.Home, Target: home.Path})
	}
	for _, dir := range slices.Concat(peoplesDirs[:], privateDirs[:], b.homes, otherHomes) {
		// One inside another needs no mount, unless something between the two is shown.
		if found := b.follow(dir); b.canReplace(found.File) && found.Path != b.Home.Path && !isClosed(found.File) {
			b.claim(Mount{Kind: mount.Private, Source: found.File})
		}
	}
	b.showLinks(b.follow(paths.Home()).Links)
	if path := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(path) && !onMac {
		if dir := b.follow(path); b.canReplace(dir.File) && !b.holdsHome(dir.Path) && !b.IsUntrusted(dir.Path) {
			b.runtimeDir = dir.Path
			b.claim(Mount{Kind: mount.Temporary, Source: dir.File, OwnerOnly: true})
			b.showLinks(dir.Links)
		}
	}
}

// isClosed reports whether dir needs no mount, as /root does not for other users.
func isClosed(dir File) bool {
	return !onMac && dir.Info.Mode()&0o077 == 0 && !paths.Mine(dir.Info) && os.Geteuid() != 0
}

func (b *builder) canReplace(dir File) bool {
	granted := b.tree.claimOver(mount.Readable, dir.Path) != nil || b.inRoot(dir.Path)
	temporary := b.tree.claimOver(mount.Temporary, dir.Path)
	return dir.IsDir() && !granted && !slices.Contains(systemDirs[:], dir.Path) && (temporary == nil || temporary.Target != dir.Path) &&
		(b.IsPrivate(dir.Path) || !b.isLockedAway(dir.Path))
}

// holdsHome reports whether dir is a home directory, or above one.
func (l *Layout) holdsHome(dir string) bool {
	return slices.Contains(peoplesDirs[:], dir) || slices.ContainsFunc(l.homes, func(home string) bool { return paths.Within(home, dir) })
}

// showWorkspace leaves out one that would show a whole home: only --read may.
func (b *builder) showWorkspace() {
	if b.holdsHome(b.Workspace.Path) && b.IsPrivate(b.Workspace.Path) {
		b.Warnings = append(b.Warnings, "the workspace, "+b.Workspace.Path+", is private, so the command saw little of it; show it with --read "+shellparse.Quote(b.Workspace.Path))
		return
	}
	b.workspaceIsShown = true
	b.claim(Mount{Kind: mount.Readable, Source: b.Workspace})
}

// IsPrivate reports whether path lies in a private place, whether or not it is shown there.
func (l *Layout) IsPrivate(path string) bool {
	for n := range l.tree.along(path) {
		if n.claimOf(mount.Private) != nil || n.claimOf(mount.Home) != nil || (l.runtimeDir != "" && n.path == l.runtimeDir) {
			return true
		}
	}
	return false
}

// sealWays makes read-only the directories that exist only to lead to a mount. A
// write there would succeed, and never reach the host's directory of that name.
func (b *builder) sealWays() {
	for n := range b.tree.along(b.Workspace.Path) {
		if n.claimOf(mount.Temporary) != nil || n.claimOf(mount.Home) != nil {
			b.sealWayToWorkspace(n.path)
		}
	}
	if b.Home.Path == "" {
		return
	}
	for name, n := range b.tree.nearest(b.Home.Path).children {
		if !strings.HasPrefix(name, ".") && len(n.claims) == 0 && n.showsAnything() {
			b.claim(Mount{Kind: mount.Private, Source: b.follow(n.path).File})
		}
	}
}

// sealWayToWorkspace spares the few directories in which every tool keeps its state, where
// new names are reported instead. Tools are sent elsewhere for their caches.
func (b *builder) sealWayToWorkspace(from string) {
	for _, dir := range names(b.Workspace.Path) {
		switch {
		case len(dir) <= len(from) || dir == b.Workspace.Path:
		case from == b.Home.Path && b.isStateDir(dir) && dir != b.follow(paths.XDG("XDG_CACHE_HOME", paths.CacheHome)).Path:
			b.Home.Above = append(b.Home.Above, dir[len(from)+1:])
		case b.tree.nearest(dir).claims == nil:
			b.claim(Mount{Kind: mount.Private, Source: b.follow(dir).File})
			return
		default:
			return
		}
	}
}

func (n *node) showsAnything() bool {
	for _, child := range n.children {
		if child.showsAnything() {
			return true
		}
	}
	return slices.ContainsFunc(n.claims, func(m Mount) bool { return m.Kind.IsHosts() || m.Kind == mount.Link })
}

// stateDirs count from a home directory.
var stateDirs = [...]string{".local", ".local/share", ".local/state", ".config", ".cache", ".var", "snap", "Library"}

// IsToolState reports whether a path, which counts from the home, is a dot-name at its top
// or a state directory below one.
func IsToolState(path string) bool {
	return path[0] == '.' && (filepath.Base(path) == path || slices.Contains(stateDirs[:], path))
}

func (l *Layout) isStateDir(dir string) bool {
	return l.isInHomeAs(dir, stateDirs[:]) || slices.ContainsFunc([]string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"},
		func(name string) bool { return os.Getenv(name) == dir })
}

func (l *Layout) isInHomeAs(dir string, names []string) bool {
	return slices.ContainsFunc(l.homes, func(home string) bool {
		return len(dir) > len(home) && paths.Within(dir, home) && slices.Contains(names, dir[len(home)+1:])
	})
}

// maxSplit bounds the entries of a directory that are mounted one by one.
const maxSplit = 500

// splitAroundCredentials keeps out of a readable root the credentials that the host
// makes or replaces during the run. Elsewhere Landlock does that, but its rule for
// the private home reaches all that is mounted there. So each directory on the way
// to a credential becomes a private one, with its other entries shown in it.
func (b *builder) splitAroundCredentials(n *node, inRoot bool) {
	root := n.claimOf(mount.Readable)
	if inRoot = inRoot || (root != nil && root.Configured); n.claimOf(mount.Writable) != nil || n.claimOf(mount.Hidden) != nil || !n.holdsCredential() {
		return
	}
	if dir := b.follow(n.path); inRoot && dir.IsDir() && len(dir.Links) == 0 {
		entries := b.List(n.path)
		if len(entries) > maxSplit {
			return
		}
		n.claims = append(slices.DeleteFunc(n.claims, func(m Mount) bool { return m.Kind == mount.Readable }), Mount{Kind: mount.Private, Target: n.path, Source: dir.File, Configured: true})
		for _, entry := range entries {
			if found := b.follow(lookup.Join(n.path, entry.Name())); len(found.Links) > 0 {
				b.showLinks(found.Links[:1])
			} else if found.IsDir() || (found.Info != nil && found.Info.Mode().IsRegular()) {
				b.claim(Mount{Kind: mount.Readable, Source: found.File})
			}
		}
	}
	for _, child := range n.children {
		b.splitAroundCredentials(child, inRoot)
	}
}

func (n *node) holdsCredential() bool {
	for _, child := range n.children {
		if hidden := child.claimOf(mount.Hidden); (hidden != nil && hidden.Lasting && !hidden.Configured) || child.holdsCredential() {
			return true
		}
	}
	return false
}
