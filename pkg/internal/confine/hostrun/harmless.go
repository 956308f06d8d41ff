package hostrun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
)

// maxJudged is the size above which a file is not read, and counts as harmful.
const maxJudged = 1 << 20

// isHookName also takes in hooks that Git may gain. None has a dot, as samples do.
func isHookName(name string) bool { return !strings.Contains(name, ".") }

// readPlain returns the content of a regular file that is not a link.
func readPlain(path string) (text string, ok bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxJudged {
		return "", false
	}
	text = lookup.ReadSmall(path)
	return text, int64(len(text)) == info.Size()
}

// IsHarmless judges an entry of a Git directory that [gitfiles.WalkControls] visited.
// What `git init`, `clone`, `worktree add` and `submodule add` write is harmless.
// Of a config that is not, rest is the part that is.
func IsHarmless(control string) (harmless bool, rest string) {
	gitDir, name := filepath.Dir(control), filepath.Base(control)
	text, isPlain := readPlain(control)
	switch name {
	case "commondir":
		return text == "../..\n" && filepath.Base(filepath.Dir(gitDir)) == Worktrees, ""
	case "hooks":
		info, err := os.Lstat(control)
		return err == nil && info.IsDir() && info.Mode()&0o500 == 0o500 && !slices.ContainsFunc(Entries(control), func(hook os.DirEntry) bool {
			return isHookName(hook.Name()) && !hook.IsDir() && !isLFSHook(lookup.Join(control, hook.Name()))
		}), ""
	case "config", "config.worktree":
		entries, err := gitfiles.Parse(text)
		if !isPlain || err != nil {
			return false, ""
		}
		var kept strings.Builder
		from := 0
		for _, e := range entries {
			if !e.IsSafe() && (!e.Is("core", "worktree") || !leadsTo(lookup.Join(gitDir, e.Value), gitDir)) {
				kept.WriteString(text[from:e.Start])
				from = e.End
			}
		}
		if !slices.ContainsFunc(entries, gitfiles.Entry.IsSafe) {
			return from == 0, ""
		}
		return from == 0, kept.String() + text[from:]
	}
	return false, ""
}

// leadsTo reports whether the .git file of a checkout names gitDir.
func leadsTo(checkout, gitDir string) bool {
	return lookup.Follow(gitfiles.Pointer(lookup.Join(checkout, ".git"), "gitdir: ", checkout)).Path == gitDir
}

// IsOwnPointer reports whether the .git of a checkout is the file that Git writes
// for a worktree or submodule: one whose Git directory points back.
func IsOwnPointer(checkout string) bool {
	dotGit := lookup.Join(checkout, ".git")
	gitDir := lookup.Follow(gitfiles.Pointer(dotGit, "gitdir: ", checkout))
	if _, isPlain := readPlain(dotGit); !isPlain || !gitDir.IsDir() {
		return false
	}
	if lookup.Follow(gitfiles.Pointer(lookup.Join(gitDir.Path, "gitdir"), "", gitDir.Path)).Path == dotGit {
		return true
	}
	return slices.ContainsFunc(gitfiles.Paths(gitfiles.Read(lookup.Join(gitDir.Path, "config")), "core", "worktree"), func(path string) bool {
		return lookup.Follow(lookup.Join(gitDir.Path, path)).Path == checkout
	})
}

// isLFSHook knows the hooks that Git LFS adds to a clone. Versions differ in a message.
func isLFSHook(path string) bool {
	text, _ := readPlain(path)
	text, starts := strings.CutPrefix(text, "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { ")
	text, ends := strings.CutSuffix(text, "\"; exit 2; }\ngit lfs "+filepath.Base(path)+" \"$@\"\n")
	for _, printer := range [...]string{`echo >&2 "`, `printf >&2 "\n%s\n\n" "`} {
		if message, ok := strings.CutPrefix(text, printer); ok {
			return starts && ends && !strings.ContainsAny(strings.ReplaceAll(message, `\n`, ""), "\"$`\\\n")
		}
	}
	return false
}

// IsCopy reports whether path holds nothing that original does not, as when a
// worktree has checked out the same hooks.
func IsCopy(path, original string) bool {
	if info, err := os.Lstat(path); err == nil && info.IsDir() && info.Mode()&0o500 == 0o500 {
		return !slices.ContainsFunc(Entries(path), func(entry os.DirEntry) bool {
			return !IsCopy(lookup.Join(path, entry.Name()), lookup.Join(original, entry.Name()))
		})
	}
	text, isPlain := readPlain(path)
	want, exists := readPlain(original)
	return isPlain && exists && text == want
}
