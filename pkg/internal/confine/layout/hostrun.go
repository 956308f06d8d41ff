package layout

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// Guards is what the tripwires need to know about the files that the host runs.
type Guards struct {
	// Names are protected if they exist, and must not appear if they do not.
	Names []File
	// Controls are the protected config and hooks of repositories that are otherwise writable.
	Controls []File
	// Lifted would be among Names, if the policy did not make them writable by name.
	Lifted []string
	// Checkouts hold a repository, or are where a known one would look for another.
	Checkouts []string
	// Top is how the workspace's top stood.
	Top *hostrun.Top
	// AbsentConfig is where Zuno's own config directory would be, if a command could make it.
	AbsentConfig string
	// Store holds the private homes and caches, which commands write under other names.
	Store string
	// ReadAt is when these were looked at.
	ReadAt time.Time

	liftable []string
}

// Files reads Git's files as they were when l was laid out. It is not safe for concurrent use.
func (l *Layout) Files() gitfiles.Reader { return l.files }

// IsInReach reports whether commands write the host's path, by that name or another.
func (l *Layout) IsInReach(path string) bool {
	return l.IsWritable(path) || (l.Guards.Store != "" && paths.Within(path, l.Guards.Store))
}

// guard protects a path, or if it is absent, has it set aside when it appears.
func (b *builder) guard(path string) { b.guardFound(path, b.follow(path)) }

func (b *builder) guardFound(path string, found lookup.Found) File {
	if b.keepLinks(found.Links); found.Info == nil && strings.Contains(path, "..") {
		found = b.follow(found.Path) // it is where the path would lead once the missing part was made
	}
	if b.inRoot(found.Path) && !paths.Within(b.Workspace.Path, found.Path) {
		b.claim(Mount{Kind: mount.Protected, Source: found.File})
		b.Guards.Names = append(b.Guards.Names, found.File)
	}
	return found.File
}

// guardUnlessLifted spares a path that is itself a writable root, outside Git's directories.
func (b *builder) guardUnlessLifted(path string, gitDirs ...string) File {
	found := b.follow(path)
	switch {
	case slices.ContainsFunc(gitDirs, func(dir string) bool { return paths.Within(found.Path, dir) }):
	case slices.ContainsFunc(b.roots, func(root File) bool { return root.Path == found.Path }):
		b.keepLinks(found.Links)
		b.Guards.Lifted = append(b.Guards.Lifted, found.Path)
		return File{}
	default:
		b.Guards.liftable = append(b.Guards.liftable, found.Path)
	}
	return b.guardFound(path, found)
}

// Liftable is the writable root that would lift the protection of path, or "".
func (l *Layout) Liftable(path string) string {
	for n := range l.tree.along(path) {
		if claim := n.claimOf(mount.Protected); claim != nil {
			if claim.Configured || !slices.Contains(l.Guards.liftable, n.path) {
				break
			}
			return n.path
		}
	}
	return ""
}

// liftsAbsentName reports whether a writable root is one of the settings at the top,
// which a command may then create. It may be a file's name, so nothing is made for it.
func (b *builder) liftsAbsentName(root string) bool {
	found := b.follow(lookup.Join(b.Workspace.Path, root))
	name, inside := strings.CutPrefix(filepath.ToSlash(found.Path), filepath.ToSlash(b.Workspace.Path)+"/")
	return inside && os.IsNotExist(found.Err) && len(found.Links) == 0 && hostrun.IsName(name)
}

// guardHostRun claims the settings at the workspace's top, and what Git would run
// there and directly below.
func (b *builder) guardHostRun() {
	top := b.Workspace.Path
	b.Guards.ReadAt, b.Guards.Top = b.readAt, b.lookAtTop()
	b.guardSettings()
	g := gitGuard{builder: b, home: paths.Home(), seen: map[string]bool{}}
	files := gitfiles.UserFiles(g.home)
	g.users = b.files.Load(g.home, files...)
	for _, path := range slices.Concat(files, g.users.Includes) {
		b.guardUnlessLifted(path)
	}
	// The workspace may be a part of a checkout, and hold its hooks.
	for dir := top; !g.checkout(dir) && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
	}
	g.nested = true
	g.checkouts(b.top.Suspects())
}

// lookAtTop lists the workspace's top, once.
func (b *builder) lookAtTop() *hostrun.Top {
	if b.top == nil {
		b.top = hostrun.LookAtTop(b.Workspace)
	}
	return b.top
}

// guardSettings goes by the top's entries, which spare it a look at each absent name.
func (b *builder) guardSettings() {
	b.noteSearch(b.Workspace.Path, func(name string, _ bool) bool { return hostrun.StartsName(name) })
	listed := map[string]bool{}
	for name := range b.top.Entries() {
		listed[strings.ToLower(name)] = true
	}
	for name := range hostrun.Names() {
		path := filepath.Join(b.Workspace.Path, name)
		if first, _, _ := strings.Cut(name, "/"); !b.top.IsListed() || listed[first] || len(b.policy.WritableRoots) > 0 {
			if file := b.guardUnlessLifted(path); file.IsDir() {
				b.guardLinksIn(file.Path)
			}
			continue
		}
		if n := b.tree.insert(path); n.claimOf(mount.Protected) == nil {
			n.claims = append(n.claims, Mount{Kind: mount.Protected, Target: path, Source: File{Path: path}})
		}
		b.Guards.Names, b.Guards.liftable = append(b.Guards.Names, File{Path: path}), append(b.Guards.liftable, path)
	}
}

// guardLinksIn follows settings that are kept elsewhere. Instructions are only text.
func (b *builder) guardLinksIn(dir string) {
	b.settingsDirs, b.listed = append(b.settingsDirs, dir), append(b.listed, dir)
	for _, entry := range lookup.List(dir) {
		if name := entry.Name(); entry.Type() == os.ModeSymlink && name != hostrun.Worktrees && filepath.Ext(name) != ".md" {
			b.guardUnlessLifted(lookup.Join(dir, name))
		}
	}
}

// freeWorktrees makes the checkouts that an agent keeps among its settings writable
// again. It comes after every other claim, so as to overrule no other.
func (b *builder) freeWorktrees() {
	for _, settings := range b.settingsDirs {
		dir := b.follow(lookup.Join(settings, hostrun.Worktrees))
		free := dir.IsDir() && len(dir.Links) == 0 && b.inRoot(dir.Path)
		for n := range b.tree.along(dir.Path) {
			protected := n.claimOf(mount.Protected)
			free = free && n.claimOf(mount.Hidden) == nil && (protected == nil || (n.path == settings && !protected.Configured))
		}
		if free {
			b.claim(Mount{Kind: mount.Writable, Source: dir.File})
			b.tree.nearest(dir.Path).claimOf(mount.Writable).Exempt = true
		}
	}
}
