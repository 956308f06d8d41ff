package hostrun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
)

// hookNames are the hooks that Git runs. They matter only where the directory that
// holds them cannot be protected as a whole.
const hookNames = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
	post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update
	reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman post-index-change`

// Repository is what Git finds when it is run in Dir. Its paths have no links.
type Repository struct {
	Dir string
	// GitDir is Dir itself in a bare repository. Common holds the config and hooks,
	// and differs from GitDir in a linked worktree.
	GitDir, Common string

	files gitfiles.Reader
}

// Follow looks a path up, as [lookup.Follow] does.
type Follow func(path string) lookup.Found

// At finds the repositories at dir. There can be two: Git takes dir for a bare one
// if its .git turns out to be faulty.
func At(files gitfiles.Reader, dir string, follow Follow) (found []Repository) {
	add := func(gitDir string) {
		r := Repository{Dir: dir, GitDir: gitDir, Common: gitDir, files: files}
		if pointer := follow(lookup.Join(gitDir, "commondir")); pointer.Info != nil {
			if common := follow(files.Pointer(pointer.Path, "", gitDir)); common.IsDir() {
				r.Common = common.Path
			}
		}
		found = append(found, r)
	}
	gitDir := follow(lookup.Join(dir, ".git"))
	if gitDir.Info != nil && !gitDir.IsDir() {
		gitDir = follow(files.Pointer(gitDir.Path, "gitdir: ", dir))
	}
	if gitDir.IsDir() {
		add(gitDir.Path)
	}
	has := func(name string) bool {
		entry := follow(lookup.Join(dir, name))
		return entry.Info != nil || len(entry.Links) > 0
	}
	if has("HEAD") && (has("commondir") || (has("objects") && has("refs"))) {
		add(dir)
	}
	return found
}

// Configs are the repository's own config files, whether they exist or not.
func (r Repository) Configs() []string {
	return []string{lookup.Join(r.Common, "config"), lookup.Join(r.GitDir, "config.worktree")}
}

// Files lists what Git would run or take as config in r, given its config and the
// user's, other than the fixed entries of a Git directory. Any of it may be absent.
func (r Repository) Files(home string, own, users gitfiles.Config) []string {
	files := slices.Clone(own.Includes)
	dirs := []string{lookup.Join(r.Common, "hooks")}
	for _, value := range gitfiles.Paths(slices.Concat(users.Entries, own.Entries), "core", "hookspath") {
		dir := gitfiles.ExpandPath(value, home, r.Dir)
		switch parent, _, isHusky := strings.Cut(dir, "/.husky/"); {
		case dir == "":
			continue
		case isHusky: // its hooks only call the scripts in the directory above
			files = append(files, parent+"/.husky")
		case filepath.Clean(dir) == r.Dir:
			files = appendBelow(files, dir, hookNames)
		default:
			files = append(files, dir)
		}
		dirs = append(dirs, dir)
	}
	managed := false
	for _, dir := range dirs {
		for _, hook := range lookup.List(dir) {
			if !isHookName(hook.Name()) {
				continue
			}
			path := lookup.Join(dir, hook.Name())
			if hook.Type() == os.ModeSymlink && filepath.Clean(dir) != r.Dir {
				files = append(files, path)
			}
			managed = managed || !isLFSHook(r.files, path)
		}
	}
	if managed {
		files = appendBelow(files, r.Dir, hookManagers)
	}
	return files
}

// Others lists where r's submodules and local remotes are, or would be. Git runs
// the config of the first for a status, and the hooks of the second for a push.
func (r Repository) Others(home string, own gitfiles.Config) (dirs []string) {
	for _, path := range gitfiles.Paths(r.files.Read(lookup.Join(r.Dir, ".gitmodules")), "submodule", "path") {
		dirs = append(dirs, lookup.Join(r.Dir, path))
	}
	for _, entry := range own.Entries {
		if dir := gitfiles.ExpandPath(entry.LocalRemote(), home, r.Dir); dir != "" {
			dirs = append(dirs, strings.TrimSuffix(dir, "/.git"), dir+".git")
		}
	}
	return dirs
}

func appendBelow(paths []string, dir, names string) []string {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, lookup.Join(dir, name))
	}
	return paths
}

// Gitlinks lists the repositories in r's index. `git status` enters them, even if
// .gitmodules does not name them.
func (r Repository) Gitlinks() (dirs []string) {
	isGitlink := func(e gitfiles.IndexEntry) bool { return e.Gitlink }
	names, _ := r.files.Select(gitfiles.Checkout{GitDir: r.GitDir, CommonDir: r.Common}, "gitlinks", "", gitfiles.PathIf(isGitlink)) // Git refuses a faulty index
	for _, name := range names {
		dirs = append(dirs, lookup.Join(r.Dir, name))
	}
	return dirs
}
