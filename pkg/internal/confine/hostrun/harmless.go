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

// isHookName also takes in hooks that Git may gain. None has a dot, as samples do.
func isHookName(name string) bool { return !strings.Contains(name, ".") }

// IsHarmless judges an entry of a Git directory that [gitfiles.WalkControls] visited.
// What `git init`, `clone`, `worktree add` and `submodule add` write is harmless.
// Of a config that is not, rest is the part that is.
func IsHarmless(files gitfiles.Reader, control string) (harmless bool, rest string) {
	gitDir, name := filepath.Dir(control), filepath.Base(control)
	switch name {
	case "commondir":
		text, _ := files.Plain(control)
		return text == "../..\n" && filepath.Base(filepath.Dir(gitDir)) == Worktrees, ""
	case "hooks":
		info, err := os.Lstat(control)
		return err == nil && info.IsDir() && info.Mode()&0o500 == 0o500 && !slices.ContainsFunc(lookup.List(control), func(hook os.DirEntry) bool {
			return isHookName(hook.Name()) && !hook.IsDir() && !isLFSHook(files, lookup.Join(control, hook.Name()))
		}), ""
	case "config", "config.worktree":
		return IsNoWorse(files, control, "")
	}
	return false, ""
}

// Risks lists the settings of a control that could run a program, if it is a config.
func Risks(files gitfiles.Reader, control string) (risks string, isConfig bool) {
	if name := filepath.Base(control); name != "config" && name != "config.worktree" {
		return "", false
	}
	text, isPlain := files.Plain(control)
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
func IsNoWorse(files gitfiles.Reader, config, risks string) (harmless bool, rest string) {
	gitDir := filepath.Dir(config)
	text, isPlain := files.Plain(config)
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
		if (e.IsSafe() && !IsElusive(e.LocalRemote(), dir)) || strings.Contains(risks, riskOf(e)) || (e.Is("core", "worktree") && leadsTo(files, lookup.Join(gitDir, e.Value), gitDir)) {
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

// AwaitsCheckout reports whether a control is a config that will be harmless once its work
// tree points to it, as while a submodule is being copied.
func AwaitsCheckout(files gitfiles.Reader, control string) bool {
	var allowed string
	for _, e := range files.Read(control) {
		if e.Is("core", "worktree") {
			allowed = riskOf(e)
		}
	}
	harmless, _ := IsNoWorse(files, control, allowed)
	return harmless && filepath.Base(control) == "config"
}

// IsElusive reports whether a local remote may lead Git, run in dir, elsewhere than it leads Zuno.
func IsElusive(address, dir string) bool {
	if address == "" {
		return false
	}
	path := gitfiles.ExpandPath(address, paths.Home(), dir)
	found := lookup.Follow(path)
	inProc := func(path string) bool { return paths.Within(path, "/proc") }
	return path == "" || strings.Contains(address, "%") || inProc(found.Path) || found.AnyLink(inProc)
}

// leadsTo reports whether the .git file of a checkout names gitDir.
func leadsTo(files gitfiles.Reader, checkout, gitDir string) bool {
	return files.Follow(files.Pointer(lookup.Join(checkout, ".git"), "gitdir: ", checkout)).Path == gitDir
}

// IsOwnPointer reports whether the .git of a checkout is the file that Git writes
// for a worktree or submodule: one whose Git directory points back.
func IsOwnPointer(files gitfiles.Reader, checkout string) bool {
	dotGit := lookup.Join(checkout, ".git")
	gitDir := files.Follow(files.Pointer(dotGit, "gitdir: ", checkout))
	if _, isPlain := files.Plain(dotGit); !isPlain || !gitDir.IsDir() {
		return false
	}
	if files.Follow(files.Pointer(lookup.Join(gitDir.Path, "gitdir"), "", gitDir.Path)).Path == dotGit {
		return true
	}
	return slices.ContainsFunc(gitfiles.Paths(files.Read(lookup.Join(gitDir.Path, "config")), "core", "worktree"), func(path string) bool {
		return files.Follow(lookup.Join(gitDir.Path, path)).Path == checkout
	})
}

// isLFSHook knows the hooks that Git LFS adds to a clone. Versions differ in a message.
func isLFSHook(files gitfiles.Reader, path string) bool {
	text, _ := files.Plain(path)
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
func IsCopy(files gitfiles.Reader, path, original string) bool {
	if info, err := os.Lstat(path); err == nil && info.IsDir() && info.Mode()&0o500 == 0o500 {
		return !slices.ContainsFunc(lookup.List(path), func(entry os.DirEntry) bool {
			return !IsCopy(files, lookup.Join(path, entry.Name()), lookup.Join(original, entry.Name()))
		})
	}
	text, isPlain := files.Plain(path)
	want, exists := files.Plain(original)
	return isPlain && exists && text == want
}
