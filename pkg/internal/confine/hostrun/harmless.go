package hostrun

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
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
	switch name {
	case "commondir":
		text, _ := readPlain(control)
		return text == "../..\n" && filepath.Base(filepath.Dir(gitDir)) == Worktrees, ""
	case "hooks":
		info, err := os.Lstat(control)
		return err == nil && info.IsDir() && info.Mode()&0o500 == 0o500 && !slices.ContainsFunc(Entries(control), func(hook os.DirEntry) bool {
			return isHookName(hook.Name()) && !hook.IsDir() && !isLFSHook(lookup.Join(control, hook.Name()))
		}), ""
	case "config", "config.worktree":
		return IsNoWorse(control, "")
	}
	return false, ""
}

// Risks lists the settings of a control that could run a program, if it is a config.
func Risks(control string) (risks string, isConfig bool) {
	if name := filepath.Base(control); name != "config" && name != "config.worktree" {
		return "", false
	}
	text, isPlain := readPlain(control)
	entries, err := gitfiles.Parse(text)
	var list strings.Builder
	for _, e := range entries {
		if !e.IsSafe() || e.LocalRemote() != "" {
			list.WriteString(riskOf(e))
		}
	}
	return list.String(), isPlain && err == nil
}

func riskOf(e gitfiles.Entry) string { return "\n" + strconv.Quote(e.Key()) + strconv.Quote(e.Value) }

// IsNoWorse is [IsHarmless] for a config that may keep the [Risks] that it had.
func IsNoWorse(config, risks string) (harmless bool, rest string) {
	gitDir := filepath.Dir(config)
	text, isPlain := readPlain(config)
	entries, err := gitfiles.Parse(text)
	if !isPlain || err != nil {
		return false, ""
	}
	dir := gitDir
	if filepath.Base(dir) == ".git" {
		dir = filepath.Dir(dir)
	}
	var kept strings.Builder
	from, keeps := 0, false
	for _, e := range entries {
		if (e.IsSafe() && !IsElusive(e.LocalRemote(), dir)) || strings.Contains(risks, riskOf(e)) || (e.Is("core", "worktree") && leadsTo(lookup.Join(gitDir, e.Value), gitDir)) {
			keeps = true
			continue
		}
		kept.WriteString(text[from:e.Start])
		from = e.End
	}
	if !keeps {
		return from == 0, ""
	}
	return from == 0, kept.String() + text[from:]
}

// IsElusive reports whether a local remote may lead Git, run in dir, elsewhere than it leads Zuno.
func IsElusive(address, dir string) bool {
	if address == "" {
		return false
	}
	path := gitfiles.ExpandPath(address, paths.Home(), dir)
	found := lookup.Follow(path)
	return path == "" || strings.Contains(address, "%") || paths.Within(found.Path, "/proc") ||
		slices.ContainsFunc(found.Links, func(link lookup.Link) bool { return paths.Within(link.Path, "/proc") })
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
