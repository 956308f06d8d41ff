// Package hostrun knows which files of a project the host runs merely because
// someone opens the project in an editor or agent, or uses Git in it.
package hostrun

import (
	"iter"
	"slices"
	"strings"
)

// settings name programs or lift permissions. They count from a project's top.
const settings = `
	.mcp.json .claude .codex .gemini .cursor .opencode opencode.json opencode.jsonc .qwen .factory .continue .windsurf
	.roo .kilocode .amazonq .crush.json crush.json .aider.conf.yml
	.kiro/settings .kiro/hooks .kiro/agents .junie/mcp .clinerules/hooks .github/hooks
	.vscode .idea .zed .helix .devcontainer .devcontainer.json .exrc .nvim.lua
	.envrc mise.toml .mise.toml mise.local.toml .mise.local.toml
`

// hookManagers say what an installed Git hook goes on to run.
const hookManagers = `
	.husky .huskyrc .pre-commit-config.yaml prek.toml .overcommit.yml .simple-git-hooks.json
	lefthook.yml lefthook.yaml lefthook.toml lefthook.json .lefthook.yml .lefthook.yaml .lefthook.toml .lefthook.json
	lefthook-local.yml .lefthook-local.yml .lefthook .lefthook-local .config/lefthook.yml
`

const names = settings + hookManagers

// Worktrees is where agents keep checkouts, in a directory that [Names] lists.
// These are work, not settings.
const Worktrees = "worktrees"

// Names yields the paths, from a project's top and with forward slashes.
func Names() iter.Seq[string] { return strings.FieldsSeq(names) }

// IsName reports whether path is one of [Names].
func IsName(path string) bool { return slices.Contains(slices.Collect(Names()), path) }

// StartsName reports whether an entry at a project's top, in any case, is the first part of one of [Names].
func StartsName(entry string) bool {
	if entry = strings.ToLower(entry); !strings.Contains(names, entry) { // the quick way out for most
		return false
	}
	for name := range Names() {
		if first, _, _ := strings.Cut(name, "/"); first == entry {
			return true
		}
	}
	return false
}

// Matches reports whether a relative path, with forward slashes, is or lies in Git's
// metadata or one of [Names], for a project at any depth. It ignores case, as some
// file systems do. What a repository's config names is for [Repository.Files] to say.
func Matches(path string) bool {
	path = "/" + strings.ToLower(path) + "/"
	for name := range Names() {
		for rest, found := path, true; found; rest = "/" + rest {
			if _, rest, found = strings.Cut(rest, "/"+name+"/"); found && !strings.HasPrefix(rest, Worktrees+"/") {
				return true
			}
		}
	}
	return slices.Contains(strings.Split(path, "/"), ".git")
}
