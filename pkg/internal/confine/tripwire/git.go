package tripwire

import (
	"encoding/binary"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
)

const (
	runsProgram = "could make Git run a program"
	// maxIndex is room for about two million files.
	maxIndex = 256 << 20
)

// repositories is what one check has learnt of them.
type repositories struct {
	seen  map[string]bool
	users *gitfiles.Config
}

// checkRepositories looks at the top, directly below it, and wherever those lead.
// It judges by content, so what Git itself writes stays, whoever ran it.
func (in *inspection) checkRepositories(topIsSame bool) {
	in.seen = map[string]bool{}
	if in.granted != "" {
		in.checkControls(in.granted)
	}
	for _, dir := range in.checkouts {
		if !topIsSame || dir != in.workspace || in.isWritable(lookup.Join(dir, ".git")) {
			in.checkCheckout(dir)
		}
	}
	for _, dir := range in.plain[min(1, len(in.plain)):] {
		if dir.IsUnchanged(in.readAt) {
			in.seen[dir.Path] = true
		} else {
			in.checkCheckout(dir.Path)
		}
	}
	if topIsSame {
		return
	}
	in.unlock(in.workspace)
	for _, entry := range hostrun.Entries(in.workspace) {
		if entry.IsDir() && entry.Name() != ".git" {
			in.checkCheckout(lookup.Join(in.workspace, entry.Name()))
		}
	}
}

func (in *inspection) checkCheckout(path string) {
	if in.seen[path] {
		return
	}
	dir := in.follow(path)
	if in.seen[dir.Path] || !dir.IsDir() || !in.isWritable(dir.Path) {
		return
	}
	in.seen[dir.Path] = true
	in.unlock(dir.Path)
	if dotGit := look(lookup.Join(dir.Path, ".git")); dotGit.Info != nil && !dotGit.IsDir() && in.isNew(dotGit.Path) && !hostrun.IsOwnPointer(dir.Path) {
		in.setAside(dotGit.Path, dir.Path, runsProgram)
	}
	for _, r := range hostrun.At(dir.Path, in.follow) {
		in.checkControls(r.GitDir)
	}
	// A commondir may have gone, so this looks again.
	for _, r := range hostrun.At(dir.Path, in.follow) {
		if in.checkControls(r.Common); in.isWritable(r.GitDir) || in.isWritable(lookup.Join(dir.Path, ".git")) {
			in.checkReach(r)
		}
	}
}

// isNew reports whether a command could have written path, and may not keep what it likes there.
func (in *inspection) isNew(path string) bool {
	return in.isWritable(path) && !slices.Contains(in.spared, path)
}

func (in *inspection) checkControls(gitDir string) {
	if in.seen[gitDir+"/"] || !in.isWritable(gitDir) {
		return
	}
	in.seen[gitDir+"/"] = true
	in.unlock(gitDir)
	gitfiles.WalkControls(gitDir, func(path string) {
		if !in.isNew(path) {
			return
		}
		harmless, rest := hostrun.IsHarmless(path)
		if harmless {
			return
		}
		dir := filepath.Dir(path)
		if !gitfiles.IsControl(filepath.Base(path)) {
			dir = gitDir // under any name it would still hide a submodule
		}
		if in.setAside(path, dir, runsProgram) && rest != "" {
			_ = safefile.Replace(path, strings.NewReader(rest)) // Git can do without, and the original is kept
		}
	})
}

// checkReach looks at what a repository's remaining config and its index lead to.
func (in *inspection) checkReach(r hostrun.Repository) {
	if in.users == nil {
		users := gitfiles.Load(in.home, gitfiles.UserFiles(in.home)...)
		in.users = &users
	}
	own := gitfiles.Load(in.home, r.Configs()...)
	for _, path := range r.Files(in.home, own, *in.users) {
		rest, inside := strings.CutPrefix(path, r.Dir)
		if original := in.workspace + rest; !inside || in.isNew(original) || !hostrun.IsCopy(path, original) {
			in.checkAbsent(path)
		}
	}
	for _, dir := range slices.Concat(r.Others(in.home, own), in.gitlinks(r)) {
		in.checkCheckout(dir)
	}
}

// gitlinks lists the repositories in an index that has changed. `git status` enters
// them, even if .gitmodules does not name them.
func (in *inspection) gitlinks(r hostrun.Repository) (dirs []string) {
	const modeOffset, gitlink = 24, 0o160000
	file := in.follow(lookup.Join(r.GitDir, "index"))
	if !file.ChangedSince(in.readAt) {
		return nil
	}
	opened, _, err := safefile.Open(file.Path)
	if err != nil {
		return nil
	}
	defer opened.Close()
	index, _ := io.ReadAll(io.LimitReader(opened, maxIndex))
	_, _ = gitfiles.WalkIndex(index, gitfiles.HashSize(lookup.ReadSmall(lookup.Join(r.Common, "config"))), func(e gitfiles.IndexEntry) { // Git refuses a faulty one
		if binary.BigEndian.Uint32(index[e.Start+modeOffset:])&0o170000 == gitlink {
			dirs = append(dirs, lookup.Join(r.Dir, string(e.Path)))
		}
	})
	return dirs
}
