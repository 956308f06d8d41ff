package tripwire

import (
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
)

const runsProgram = "could make Git run a program"

// repositories is what one check has learnt of them.
type repositories struct {
	seen  map[string]bool
	users *gitfiles.Config
}

// checkRepositories looks at the top, directly below it, and wherever those lead.
// It judges by content, so what Git itself writes stays, whoever ran it.
func (in *inspection) checkRepositories(topIsSame bool) {
	in.seen = map[string]bool{}
	for _, config := range in.configs {
		in.checkConfig(config)
	}
	if in.granted != "" {
		in.checkControls(in.granted)
	}
	for _, dir := range in.checkouts {
		if !topIsSame || dir != in.workspace || in.isWritable(lookup.Join(dir, ".git")) {
			in.checkCheckout(dir)
		}
	}
	if !topIsSame {
		in.unlock(in.workspace)
	}
	for _, dir := range in.entries.LookAgain().Suspects() {
		in.checkCheckout(dir)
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
	if dotGit := look(lookup.Join(dir.Path, ".git")); dotGit.Info != nil && !dotGit.IsDir() && in.isNew(dotGit.Path) && !in.mayPoint(dir.Path) {
		in.setAside(dotGit.Path, dir.Path, runsProgram)
	}
	for _, r := range hostrun.At(in.files(), dir.Path, in.follow) {
		in.checkControls(r.GitDir)
	}
	// A commondir may have gone, so this looks again.
	for _, r := range hostrun.At(in.files(), dir.Path, in.follow) {
		if in.checkControls(r.Common); in.isWritable(r.GitDir) || in.isWritable(lookup.Join(dir.Path, ".git")) {
			in.checkReach(r)
		}
	}
}

// mayPoint judges a checkout's .git file. No mount could protect a Git directory in the store.
func (in *inspection) mayPoint(checkout string) bool {
	gitDir := in.follow(in.files().Pointer(lookup.Join(checkout, ".git"), "gitdir: ", checkout))
	inStore := func(path string) bool { return in.store != "" && paths.Within(path, in.store) }
	// Git points back only after a submodule's clone. Meanwhile its directory is judged by content.
	return (in.patient || hostrun.IsOwnPointer(in.files(), checkout)) && !inStore(gitDir.Path) && !gitDir.AnyLink(inStore)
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
		harmless, rest := hostrun.IsHarmless(in.files(), path)
		if harmless || (in.patient && hostrun.AwaitsCheckout(in.files(), path)) {
			return
		}
		dir := filepath.Dir(path)
		if !gitfiles.IsControl(filepath.Base(path)) {
			dir = gitDir // under any name it would still hide a submodule
		}
		in.cutDown(path, dir, rest)
	})
}

// checkConfig looks at a protected config. Each time the host's Git saves one, the
// mount comes off, and a command can write it until it is covered again.
func (in *inspection) checkConfig(config entry) {
	if !in.isWritable(filepath.Dir(config.path)) || !in.follow(config.path).ChangedSince(in.readAt) {
		return
	}
	if harmless, rest := hostrun.IsNoWorse(in.files(), config.path, config.target); !harmless {
		in.cutDown(config.path, filepath.Dir(config.path), rest)
	}
}

// cutDown sets a control aside, and leaves its harmless rest, if any, in its place.
func (in *inspection) cutDown(path, dir, rest string) {
	was := look(path)
	if in.setAside(path, dir, runsProgram) && rest != "" && was.Info != nil && safefile.Replace(path, strings.NewReader(rest)) == nil {
		_ = safefile.Chmod(path, was.Info.Mode().Perm()&0o664|0o600) // Git can do without it, and the original is kept
	}
}

// checkReach looks at what a repository's remaining config and its index lead to.
func (in *inspection) checkReach(r hostrun.Repository) {
	if in.users == nil {
		users := in.files().Load(in.home, gitfiles.UserFiles(in.home)...)
		in.users = &users
	}
	own := in.files().Load(in.home, r.Configs()...)
	for _, path := range r.Files(in.home, own, *in.users) {
		rest, inside := strings.CutPrefix(path, r.Dir)
		if original := in.workspace + rest; !inside || in.isNew(original) || !hostrun.IsCopy(in.files(), path, original) {
			in.checkAbsent(path)
		}
	}
	for _, dir := range slices.Concat(r.Others(in.home, own), r.Gitlinks()) {
		in.checkCheckout(dir)
	}
}
