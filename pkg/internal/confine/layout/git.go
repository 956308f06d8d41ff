package layout

import (
	"path/filepath"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
)

// Everything here reads files that a repository or an earlier command wrote.
// What they say can protect a path, but shows or grants one only if a file out
// of their reach agrees.

// protectCheckout protects the Git metadata of the work tree at dir, and of its
// submodules and linked worktrees.
func (b *builder) protectCheckout(dir string, seen map[string]bool) {
	dotGit := b.protect(lookup.Join(dir, ".git"))
	if dotGit.Info == nil || seen[dotGit.Path] {
		return
	}
	seen[dotGit.Path] = true
	gitDir := dotGit
	if !dotGit.IsDir() {
		gitDir = b.protect(b.files.Pointer(dotGit.Path, "gitdir: ", dir))
	}
	b.protectGitDir(gitDir, seen)
	// This also finds a submodule that keeps its repository inside itself.
	for _, path := range gitfiles.Paths(b.files.Read(b.follow(lookup.Join(dir, ".gitmodules")).Path), "submodule", "path") {
		b.protectNested(lookup.Join(dir, path), seen)
	}
}

func (b *builder) protectNested(path string, seen map[string]bool) {
	if dir := b.follow(path); dir.IsDir() && b.inRoot(dir.Path) {
		b.protectCheckout(dir.Path, seen)
	}
}

func (b *builder) protectGitDir(gitDir File, seen map[string]bool) {
	key := gitDir.Path + "/"
	if !gitDir.IsDir() || seen[key] {
		return
	}
	seen[key] = true
	b.gitDirs = append(b.gitDirs, gitDir.Path)
	if common := b.files.Pointer(lookup.Join(gitDir.Path, "commondir"), "", gitDir.Path); common != "" {
		b.protectGitDir(b.protect(common), seen)
	}
	for _, worktree := range b.files.Subdirectories(b.follow(lookup.Join(gitDir.Path, "worktrees")).Path) {
		if dotGit := b.files.Pointer(lookup.Join(worktree, "gitdir"), "", worktree); dotGit != "" && !b.isOtherWorktree(worktree) {
			b.protectNested(filepath.Dir(dotGit), seen)
		}
	}
	// A command can edit .gitmodules, but not these.
	for _, module := range b.files.ModuleDirs(b.follow(lookup.Join(gitDir.Path, "modules")).Path) {
		for _, checkout := range gitfiles.Paths(b.files.Read(lookup.Join(module, "config")), "core", "worktree") {
			b.protectNested(lookup.Join(module, checkout), seen)
		}
	}
}

// GitGrant is a repository that one command may write to.
type GitGrant struct {
	Repository File
	// Controls existed beforehand, and so are protected by mounts.
	Controls []string
	// HasPrivateConfig means that Git writes to copies of the config files: see package gitgrant.
	HasPrivateConfig bool
}

// grantGit makes the workspace's own repository writable, all but its controls.
func (b *builder) grantGit(repository File) {
	b.Git = &GitGrant{Repository: repository}
	b.addRoot(repository)
	gitfiles.WalkControls(repository.Path, func(path string) {
		if b.mayGoWithWorktree(path) {
			return
		}
		b.Git.Controls = append(b.Git.Controls, path)
		if b.protectEvenInGit(path); filepath.Base(path) == "commondir" {
			// A worktree's pointer back is what entitles it to this grant.
			b.protectEvenInGit(lookup.Join(filepath.Dir(path), "gitdir"))
		}
	})
}
