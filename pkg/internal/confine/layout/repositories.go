package layout

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
)

// gitGuard follows one repository to the next.
type gitGuard struct {
	*builder
	home  string
	users gitfiles.Config
	seen  map[string]bool
	// nested means that the repository is not the workspace's own, nor one that its config
	// or .gitmodules names. A mount would stop its removal, so only what the tripwires
	// would set aside gets one.
	nested bool
}

// checkout guards the repositories at dir, and reports whether there are any.
func (g gitGuard) checkout(dir string) bool {
	if g.seen[dir] {
		return true
	}
	if g.seen[dir] = true; g.inRoot(dir) {
		g.Guards.Checkouts = append(g.Guards.Checkouts, dir)
	}
	found := hostrun.At(g.files, dir, g.follow)
	// A granted repository's worktrees may be removed, pointer and all.
	if dotGit := g.follow(lookup.Join(dir, ".git")); len(found) == 0 || !g.InGrantedRepository(found[0].GitDir) {
		if g.keepLinks(dotGit.Links); dotGit.Info != nil && !dotGit.IsDir() && (!g.nested || !hostrun.IsOwnPointer(g.files, dir)) {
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
			g.gitDirs = append(g.gitDirs, gitDir)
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
	own := g.files.Load(g.home, configs...)
	removable := r.Dir != g.Workspace.Path && r.GitDir != r.Common && g.InGrantedRepository(r.GitDir)
	for _, path := range r.Files(g.home, own, g.users) {
		// A mount would stop the removal of a worktree. The tripwires compare its hooks instead.
		if rest, inside := strings.CutPrefix(path, r.Dir); removable && inside && (!lookup.Exists(path) || hostrun.IsCopy(g.files, path, g.Workspace.Path+rest)) {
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
		for _, gitDir := range g.files.Subdirectories(worktrees.Path) {
			others = append(others, filepath.Dir(g.files.Pointer(lookup.Join(gitDir, "gitdir"), "", gitDir)))
		}
	}
	g.checkouts(others)
	g.nested = true
	g.checkouts(r.Gitlinks())
}

func (g gitGuard) checkouts(dirs []string) {
	for _, path := range dirs {
		if dir := g.follow(path).Path; filepath.IsAbs(path) && g.inRoot(dir) {
			g.checkout(dir)
		}
	}
}

// guardBesideControl guards what a config includes, and what linked hooks lead to.
func (g gitGuard) guardBesideControl(path string) {
	for _, included := range g.files.Load(g.home, path).Includes {
		g.guard(included)
	}
	for _, hook := range lookup.List(path) {
		if hook.Type() == os.ModeSymlink {
			g.guard(lookup.Join(path, hook.Name()))
		}
	}
}

func (g gitGuard) protectControl(path string) {
	if g.nested && g.isHarmless(path) {
		return
	}
	if file := g.protectEvenInGit(path); file.Info != nil {
		g.Guards.Controls = append(g.Guards.Controls, file)
	}
}

// isHarmless also has a warm sandbox notice when the host makes it otherwise.
func (g gitGuard) isHarmless(control string) bool {
	if g.follow(control).IsDir() {
		for _, hook := range g.List(control) {
			if filepath.Ext(hook.Name()) == "" {
				g.follow(lookup.Join(control, hook.Name()))
			}
		}
	}
	harmless, _ := hostrun.IsHarmless(g.files, control)
	return harmless
}

// bareParts make a directory a repository, or say what Git runs there.
const bareParts = "head config config.worktree commondir hooks objects refs modules worktrees"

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
		if name == ".git" || (isBare && slices.Contains(strings.Fields(bareParts), name)) {
			return true
		}
		path = dir
	}
	return false
}
