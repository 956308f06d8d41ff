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
	// Plain are the directories directly below the top that hold none.
	Plain []File
	// AbsentConfig is where Zuno's own config directory would be, if a command could make it.
	AbsentConfig string
	// ReadAt is when these were looked at.
	ReadAt time.Time
}

// guard protects a path, or if it is absent, has it set aside when it appears.
func (b *builder) guard(path string) File {
	found := b.follow(path)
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
	if slices.ContainsFunc(b.roots, func(root File) bool { return root.Path == found.Path }) &&
		!slices.ContainsFunc(gitDirs, func(dir string) bool { return paths.Within(found.Path, dir) }) {
		b.keepLinks(found.Links)
		b.Guards.Lifted = append(b.Guards.Lifted, found.Path)
		return File{}
	}
	return b.guard(path)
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
	b.Guards.ReadAt = b.readAt
	for name := range hostrun.Names() {
		if file := b.guardUnlessLifted(lookup.Join(top, name)); file.IsDir() {
			b.guardLinksIn(file.Path)
		}
	}
	g := gitGuard{builder: b, home: paths.Home(), seen: map[string]bool{}}
	files := gitfiles.UserFiles(g.home)
	g.users = gitfiles.Load(g.home, files...)
	for _, path := range slices.Concat(files, g.users.Includes) {
		b.guardUnlessLifted(path)
	}
	// The workspace may be a part of a checkout, and hold its hooks.
	for dir := top; !g.checkout(dir) && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
	}
	b.listed = append(b.listed, top)
	for _, entry := range hostrun.Entries(top) {
		if !entry.IsDir() || entry.Name() == ".git" {
			continue
		}
		dir := b.follow(lookup.Join(top, entry.Name()))
		if b.follow(lookup.Join(dir.Path, ".git")).Info != nil || b.follow(lookup.Join(dir.Path, "HEAD")).Info != nil {
			g.checkout(dir.Path)
		} else if dir.IsDir() {
			b.Guards.Plain = append(b.Guards.Plain, dir.File)
		}
	}
}

// guardLinksIn follows settings that are kept elsewhere. Instructions are only text.
func (b *builder) guardLinksIn(dir string) {
	b.settingsDirs = append(b.settingsDirs, dir)
	for _, entry := range hostrun.Entries(dir) {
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

// gitGuard follows one repository to the next.
type gitGuard struct {
	*builder
	home  string
	users gitfiles.Config
	seen  map[string]bool
}

// checkout guards the repositories at dir, and reports whether there are any.
func (g gitGuard) checkout(dir string) bool {
	if g.seen[dir] {
		return true
	}
	if g.seen[dir] = true; g.inRoot(dir) {
		g.Guards.Checkouts = append(g.Guards.Checkouts, dir)
	}
	found := hostrun.At(dir, g.follow)
	// A granted repository's worktrees may be removed, pointer and all.
	if dotGit := g.follow(lookup.Join(dir, ".git")); len(found) == 0 || !g.InGrantedRepository(found[0].GitDir) {
		if g.keepLinks(dotGit.Links); dotGit.Info != nil && !dotGit.IsDir() {
			g.protectControl(dotGit.Path)
		}
	}
	for _, r := range found {
		g.repository(r)
	}
	return len(found) > 0
}

func (g gitGuard) repository(r hostrun.Repository) {
	for _, gitDir := range slices.Compact([]string{r.GitDir, r.Common}) {
		if g.inRoot(gitDir) && g.tree.claimOver(mount.Protected, gitDir) == nil && !g.InGrantedRepository(gitDir) {
			gitfiles.WalkControls(gitDir, g.protectControl)
			for _, name := range [...]string{"config", "hooks", "modules", "worktrees"} {
				g.follow(lookup.Join(gitDir, name)) // so that a warm sandbox notices what the host adds
			}
		}
	}
	// The config of a submodule or worktree that is not checked out now counts as well.
	if g.InGrantedRepository(r.GitDir) && r.Dir == g.Workspace.Path {
		for _, control := range g.Git.Controls {
			g.guardBesideControl(control)
		}
	}
	var configs []string
	for _, config := range r.Configs() {
		if g.follow(config).Info != nil {
			configs = append(configs, config)
		}
	}
	own := gitfiles.Load(g.home, configs...)
	removable := r.Dir != g.Workspace.Path && r.GitDir != r.Common && g.InGrantedRepository(r.GitDir)
	for _, path := range r.Files(g.home, own, g.users) {
		// A mount would stop the removal of a worktree. The tripwires compare its hooks instead.
		if rest, inside := strings.CutPrefix(path, r.Dir); removable && inside && (!lookup.Exists(path) || hostrun.IsCopy(path, g.Workspace.Path+rest)) {
			continue
		}
		if r.GitDir == r.Dir {
			g.guard(path)
		} else {
			g.guardUnlessLifted(path, r.GitDir, r.Common)
		}
	}
	others := r.Others(g.home, own)
	if worktrees := g.follow(lookup.Join(r.Common, "worktrees")); worktrees.IsDir() && !g.seen[worktrees.Path+"/"] {
		g.seen[worktrees.Path+"/"] = true
		for _, gitDir := range gitfiles.Subdirectories(worktrees.Path) {
			others = append(others, filepath.Dir(gitfiles.Pointer(lookup.Join(gitDir, "gitdir"), "", gitDir)))
		}
	}
	for _, other := range others {
		if dir := g.follow(other).Path; filepath.IsAbs(other) && g.inRoot(dir) {
			g.checkout(dir)
		}
	}
}

// guardBesideControl guards what a config includes, and what linked hooks lead to.
func (g gitGuard) guardBesideControl(path string) {
	for _, included := range gitfiles.Load(g.home, path).Includes {
		g.guard(included)
	}
	for _, hook := range hostrun.Entries(path) {
		if hook.Type() == os.ModeSymlink {
			g.guard(lookup.Join(path, hook.Name()))
		}
	}
}

func (g gitGuard) protectControl(path string) {
	if file := g.protectEvenInGit(path); file.Info != nil {
		g.Guards.Controls = append(g.Guards.Controls, file)
	}
}

// IsGitMetadata reports whether a write to path could change what Git runs in a
// repository that the tripwires look after, or make one. Unlike a command, a write
// by this process has no check after it.
func (l *Layout) IsGitMetadata(path string) bool {
	if l.InGrantedRepository(path) {
		return true
	}
	for l.IsWritable(path) && path != filepath.Dir(path) && path != l.Workspace.Path {
		dir, name := filepath.Dir(path), strings.ToLower(filepath.Base(path))
		watched := filepath.Dir(dir) == l.Workspace.Path || slices.Contains(l.Guards.Checkouts, dir)
		isBare := watched && (name == "head" || lookup.Exists(lookup.Join(dir, "HEAD")))
		if name == ".git" || (isBare && strings.Contains(" head config config.worktree commondir hooks objects refs modules worktrees ", " "+name+" ")) {
			return true
		}
		path = dir
	}
	return false
}
