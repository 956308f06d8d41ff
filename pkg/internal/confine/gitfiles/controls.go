package gitfiles

import (
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
)

// gitControls are the entries of a Git directory that make the host's git run a
// program, or take its config and hooks from elsewhere.
var gitControls = [...]string{"config", "config.worktree", "hooks", "commondir"}

// IsControl reports whether an entry of a Git directory with this name is one of those.
func IsControl(name string) bool { return slices.Contains(gitControls[:], name) }

// WalkControls visits each control that exists in a repository, its worktrees
// and its submodules, and each link or depth that would hide one from this walk.
func WalkControls(gitDir string, visit func(path string)) { walkGitDir(gitDir, 0, visit) }

func walkGitDir(gitDir string, depth int, visit func(path string)) {
	safefile.Unlock(gitDir)
	for _, name := range gitControls {
		if path := lookup.Join(gitDir, name); lookup.Exists(path) {
			visit(path)
		}
	}
	for _, name := range [...]string{"worktrees", "modules"} {
		walkGitDirs(lookup.Join(gitDir, name), depth+1, visit)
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
	safefile.Unlock(dir)
	if lookup.Exists(lookup.Join(dir, "HEAD")) {
		walkGitDir(dir, depth, visit)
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
		if path := lookup.Join(dir, entry.Name()); IsControl(entry.Name()) && isControl(path) {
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
	return err != nil || (!lookup.Exists(lookup.Join(path, "HEAD")) && slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !entry.IsDir() }))
}
