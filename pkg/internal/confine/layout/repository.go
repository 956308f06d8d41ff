package layout

import (
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// ownRepository finds the workspace's repository, and notes its Git directory.
func (b *builder) ownRepository() (File, bool) {
	b.repository, b.GitDir = b.repositoryAt(b.Workspace.Path)
	return b.repository, b.GitDir != ""
}

// repositoryAt finds that of the work tree at top, and its own Git directory. A pointer
// file or link could name any directory, so one that it leads to counts only if
// something there leads back.
func (b *builder) repositoryAt(top string) (File, string) {
	dotGit := b.follow(lookup.Join(top, ".git"))
	gitDir := dotGit.File
	if dotGit.Info != nil && !dotGit.IsDir() {
		gitDir = b.follow(b.files.Pointer(dotGit.Path, "gitdir: ", top)).File
	}
	if !gitDir.IsDir() {
		return File{}, ""
	}
	repository := gitDir
	if !dotGit.IsDir() || len(dotGit.Links) > 0 {
		repository = b.repositoryLeadingBack(gitDir, top, dotGit.Path)
		// A command could have written the pointer back where it can write.
		inReach := func(path string) bool { return paths.Within(path, top) || b.inRoot(path) }
		if !repository.IsDir() || !lookup.Exists(lookup.Join(repository.Path, "HEAD")) || !b.follow(lookup.Join(repository.Path, "objects")).IsDir() ||
			paths.Within(top, repository.Path) || (inReach(gitDir.Path) && !inReach(repository.Path)) {
			return File{}, ""
		}
	}
	return repository, gitDir.Path
}

func (b *builder) repositoryLeadingBack(gitDir File, top, dotGit string) File {
	if parent := filepath.Dir(gitDir.Path); filepath.Base(parent) == "worktrees" {
		if b.follow(b.files.Pointer(lookup.Join(gitDir.Path, "gitdir"), "", gitDir.Path)).Path != dotGit {
			return File{}
		}
		return b.follow(filepath.Dir(parent)).File
	}
	checkouts := gitfiles.Paths(b.files.Read(lookup.Join(gitDir.Path, "config")), "core", "worktree")
	if slices.ContainsFunc(checkouts, func(dir string) bool { return b.follow(lookup.Join(gitDir.Path, dir)).Path == top }) ||
		len(checkouts) == 0 && (paths.Within(gitDir.Path, top) || wasIndexedIn(gitDir.Path, top)) {
		return gitDir
	}
	return File{}
}

// wasIndexedIn reports whether the host's Git has used gitDir for top. A
// separate Git directory does not name its work tree, but its index has each file's
// inode, which no command can choose.
func wasIndexedIn(gitDir, top string) (found bool) {
	const enough = 64 << 10 // of the index's start
	file := lookup.Join(gitDir, "index")
	config := lookup.ReadSmall(lookup.Join(gitDir, "config"))
	if !lookup.Exists(file) { // then it must be new, with nothing in it to read or lose
		objects, err := os.ReadDir(lookup.Join(gitDir, "objects"))
		packs, _ := os.ReadDir(lookup.Join(gitDir, "objects/pack"))
		entries, _ := gitfiles.Parse(config)
		return err == nil && len(objects) <= 2 && len(packs) == 0 && filepath.Base(gitDir) != ".git" &&
			slices.ContainsFunc(entries, func(e gitfiles.Entry) bool { return e.Is("core", "bare") && e.Value == "false" })
	}
	text := lookup.ReadSmall(file)
	index := []byte(text[:min(enough, len(text))])
	_, _ = gitfiles.WalkIndex(index, gitfiles.HashSize(config), func(e gitfiles.IndexEntry) { // it is cut short
		found = found || filepath.IsLocal(string(e.Path)) &&
			hasInode(lookup.Join(top, string(e.Path)), e.Inode)
	})
	return found
}

// hasInode follows no link, which could lead to another project's files.
func hasInode(path string, inode uint32) bool {
	file := lookup.Follow(path)
	return file.Info != nil && len(file.Links) == 0 && inode != 0 && shortInode(file.Info) == inode
}

// isOtherWorktree reports whether gitDir is that of a worktree which the command may
// remove. Nothing in it can be a mount point, so the tripwires look after it instead.
func (b *builder) isOtherWorktree(gitDir string) bool {
	return b.Git != nil && gitDir != b.GitDir && filepath.Dir(gitDir) == lookup.Join(b.Git.Repository.Path, "worktrees")
}

// mayGoWithWorktree picks the controls of such a worktree that the tripwires would let stay.
func (b *builder) mayGoWithWorktree(control string) bool {
	if !b.isOtherWorktree(filepath.Dir(control)) {
		return false
	}
	harmless, _ := hostrun.IsHarmless(b.files, control)
	return harmless
}
