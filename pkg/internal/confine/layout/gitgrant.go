package layout

import (
	"os"
	"path/filepath"
	"slices"
)

// gitControls are the entries of a Git directory that make the host's git run a
// program, or take its config and hooks from elsewhere.
var gitControls = [...]string{"config", "config.worktree", "hooks", "commondir"}

// GitGrant is a repository that one command may write to.
type GitGrant struct {
	Repository File
	// controls existed beforehand, and so are protected by mounts.
	controls []string
}

// grantGit makes the workspace's own repository writable, all but its controls.
func (b *builder) grantGit(repository File) {
	b.Git = &GitGrant{Repository: repository}
	b.roots = append(b.roots, repository)
	walkControls(repository.Path, 0, func(path string) {
		b.Git.controls = append(b.Git.controls, path)
		found := b.protectEvenInGit(path)
		switch filepath.Base(path) {
		case "config":
			for _, included := range configValues(path, "path") {
				b.protectEvenInGit(from(filepath.Dir(path), included))
			}
		case "commondir":
			// A worktree's pointer back is what entitles it to this grant.
			b.protectEvenInGit(from(filepath.Dir(path), "gitdir"))
		case "hooks":
			entries, _ := os.ReadDir(found.Path)
			for _, hook := range entries {
				if hook.Type() == os.ModeSymlink {
					b.protectEvenInGit(from(found.Path, hook.Name()))
				}
			}
		}
	})
}

// walkControls visits each control that exists in a repository, its worktrees
// and its submodules, and each link or depth that would hide one from this walk.
func walkControls(gitDir string, depth int, visit func(path string)) {
	unlock(gitDir)
	for _, name := range gitControls {
		if path := from(gitDir, name); exists(path) {
			visit(path)
		}
	}
	for _, name := range [...]string{"worktrees", "modules"} {
		walkGitDirs(from(gitDir, name), depth+1, visit)
	}
}

// walkGitDirs looks for Git directories below dir. A submodule's name, and so
// its place, may have slashes.
func walkGitDirs(dir string, depth int, visit func(path string)) {
	info, err := os.Lstat(dir)
	switch {
	case err != nil || info.Mode().IsRegular():
		return
	case !info.IsDir() || depth > 4*maxModuleDepth:
		visit(dir)
		return
	}
	unlock(dir)
	if exists(from(dir, "HEAD")) {
		walkControls(dir, depth, visit)
		// A decoy HEAD must not hide a submodule below it.
		for _, sub := range subdirectories(dir) {
			if !slices.Contains([]string{"objects", "refs", "logs", "hooks", "modules", "worktrees"}, filepath.Base(sub)) {
				walkGitDirs(sub, depth+1, visit)
			}
		}
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := from(dir, entry.Name()); slices.Contains(gitControls[:], entry.Name()) && isControl(path) {
			visit(path)
		} else {
			walkGitDirs(path, depth+1, visit)
		}
	}
}

// isControl tells a control that waits for its HEAD from a submodule that only
// has the same name.
func isControl(path string) bool {
	entries, err := os.ReadDir(path)
	return err != nil || (!exists(from(path, "HEAD")) && slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !entry.IsDir() }))
}

// checkTripwires moves aside each control that the command added.
func (g *GitGrant) checkTripwires() (reports []string) {
	walkControls(g.Repository.Path, 0, func(path string) {
		if slices.Contains(g.controls, path) || g.isPlainWorktree(path) {
			return
		}
		report := path + " appeared during the command, and could make git run a program: "
		switch aside, err := setAside(path); {
		case err != nil:
			report += "remove it yourself, since Zuno could not (" + err.Error() + ")"
		case aside == "":
			report += "it was removed"
		default:
			report += "it was moved to " + aside
		}
		reports = append(reports, report)
	})
	return reports
}

// isPlainWorktree spares the commondir that `git worktree add` writes.
func (g *GitGrant) isPlainWorktree(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && filepath.Base(path) == "commondir" &&
		filepath.Dir(filepath.Dir(path)) == from(g.Repository.Path, "worktrees") && readSmall(path) == "../..\n"
}
