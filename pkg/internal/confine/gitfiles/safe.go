package gitfiles

import "strings"

// safeKeys cannot make Git run a program, or read config, hooks or a work tree from
// elsewhere. "*" stands for any subsection, and a final "." for any name. Git keeps
// gaining keys that can, so whatever is not listed counts as unsafe.
const safeKeys = `
 core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.precomposeunicode
 core.symlinks core.autocrlf core.eol core.safecrlf core.whitespace core.quotepath core.abbrev core.compression
 core.sparsecheckout core.sparsecheckoutcone core.untrackedcache core.preloadindex core.trustctime core.checkstat
 core.longpaths core.commentchar core.commitgraph core.multipackindex core.splitindex core.sharedrepository
 extensions.objectformat extensions.worktreeconfig extensions.relativeworktrees extensions.preciousobjects
 user.name user.email user.useconfigonly author.name author.email committer.name committer.email
 remote.*.fetch remote.*.push remote.*.mirror remote.*.tagopt remote.*.prune remote.*.prunetags remote.*.promisor
 remote.*.partialclonefilter remote.*.skipdefaultupdate remote.*.skipfetchall remote.*.followremotehead remote.*.gh-resolved
 branch.*.merge branch.*.rebase branch.*.description branch.*.vscode-merge-base branch.*.gh-merge-base
 branch.*.github-pr-owner-number branch.*.github-pr-base-branch branch.autosetupmerge branch.autosetuprebase branch.sort
 submodule.active submodule.*.active submodule.*.branch submodule.*.ignore submodule.*.shallow
 init.defaultbranch checkout.defaultremote commit.gpgsign commit.verbose commit.cleanup tag.gpgsign tag.sort
 pull.rebase pull.ff push.default push.autosetupremote push.followtags fetch.prune fetch.prunetags
 merge.ff merge.conflictstyle merge.renamelimit merge.log rebase.autosquash rebase.autostash rebase.updaterefs
 diff.algorithm diff.renames diff.renamelimit diff.colormoved diff.context diff.noprefix diff.mnemonicprefix
 rerere.enabled rerere.autoupdate gc.auto gc.autodetach maintenance.auto maintenance.strategy
 log.date log.decorate log.follow status.short status.branch status.showuntrackedfiles http.postbuffer
 lfs.repositoryformatversion lfs.*.access lfs.*.locksverify
 advice. color. color.*. column. feature. index. pack. `

// addressKeys name a repository to fetch from or push to.
const addressKeys = ` remote.*.url remote.*.pushurl remote.pushdefault branch.*.remote branch.*.pushremote submodule.*.url
 extensions.partialclone `

// IsSafe reports whether a setting is known neither to make Git run a program, nor to
// send it elsewhere for its config, hooks or work tree. A safe address may still be a
// local repository, whose hooks a push runs: see [Entry.LocalRemote].
func (e Entry) IsSafe() bool {
	switch {
	case e.isIn(safeKeys):
		return true
	case e.isIn(addressKeys):
		return isPlainAddress(e.Value)
	case e.Is("extensions", "refstorage"):
		return e.Value == "files" || e.Value == "reftable"
	case e.Section == "submodule" && e.Name == "update":
		return e.Value == "checkout" || e.Value == "rebase" || e.Value == "merge" || e.Value == "none"
	case e.Section == "filter" && e.Subsection == "lfs":
		return isStandardLFS(e)
	}
	return false
}

func (e Entry) isIn(keys string) bool {
	prefix := " " + e.Section + "."
	if e.Subsection != "" {
		prefix += "*."
	}
	return strings.Contains(keys, prefix+" ") || strings.Contains(keys, prefix+e.Name+" ") || strings.Contains(keys, prefix+e.Name+"\n")
}

// isPlainAddress rules out an option, and the forms that start a git-remote-NAME program.
func isPlainAddress(address string) bool {
	scheme, rest, _ := strings.Cut(address, ":")
	switch {
	case strings.HasPrefix(address, "-") || strings.ContainsAny(address, "\r\n"):
		return false
	case strings.HasPrefix(rest, "//"):
		return !strings.HasPrefix(rest, "//-") && (scheme == "https" || scheme == "http" || scheme == "ssh" || scheme == "git" || scheme == "file")
	}
	return !strings.HasPrefix(rest, ":") || strings.ContainsAny(scheme, "/[")
}

// isStandardLFS accepts what `git lfs install` writes.
func isStandardLFS(e Entry) bool {
	switch e.Name + "=" + strings.Replace(e.Value, " --skip", "", 1) {
	case "clean=git-lfs clean -- %f", "smudge=git-lfs smudge -- %f", "process=git-lfs filter-process":
		return true
	}
	return e.Name == "required"
}

// LocalRemote is the path of the repository on this machine that e may name, or "".
// It can also be the name of a remote, which Git tries first.
func (e Entry) LocalRemote() string {
	if !e.isIn(addressKeys) {
		return ""
	}
	if rest, ok := strings.CutPrefix(e.Value, "file://"); ok {
		_, path, _ := strings.Cut(rest, "/")
		return "/" + path
	}
	if host, _, ok := strings.Cut(e.Value, ":"); ok && !strings.Contains(host, "/") {
		return ""
	}
	return e.Value
}
