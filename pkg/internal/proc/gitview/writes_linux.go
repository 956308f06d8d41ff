package gitview

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// writtenBy lists the files that a call may write or remove on its way. It errs
// towards too many. A pull is judged when it calls merge or rebase, after its fetch.
func (r *repository) writtenBy(c call) []string {
	a := c.parse()
	if file, ok := a.value("--pathspec-from-file"); ok && file != "-" {
		a.paths = r.readPathspecs(file)
	}
	switch c.subcommand {
	case "switch", "checkout":
		return r.writtenByCheckout(c, a)
	case "restore":
		return r.writtenByRestore(a)
	case "reset":
		return r.writtenByReset(a)
	case "merge":
		return append(r.writtenByMerge(a), r.autostashed(c, a)...)
	case "pull": // into a new repository, it calls neither
		if r.resolve("HEAD") == "" {
			r.line(append([]string{"fetch", "--quiet", "--"}, a.operands...)...)
			return r.diff(r.emptyTree(), "FETCH_HEAD")
		}
	case "rebase":
		return append(r.writtenByRebase(a), r.autostashed(c, a)...)
	case "cherry-pick", "revert":
		if a.has("--abort --skip") {
			return r.diff("--cached")
		}
		if len(a.operands) > 0 {
			return r.touched(slices.Concat([]string{"--no-walk", "-m", a.operand(0, "")}, a.operands[1:])...)
		}
	case "stash":
		return r.writtenByStash(a)
	case "rm", "mv":
		if !a.has("--cached -n --dry-run") && len(a.operands)+len(a.paths) > 0 {
			return r.files(slices.Concat(a.operands, a.paths))
		}
	case "read-tree":
		if a.has("-u") && len(a.operands) > 0 {
			return r.diff("--cached", a.operand(len(a.operands)-1, ""))
		}
	}
	return nil
}

func (r *repository) readPathspecs(file string) []string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(r.dir, file)
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() { // Git could not read a pipe again
		return nil
	}
	text, _ := os.ReadFile(file)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 || r == '\n' })
}

// diff lists what `git diff` finds. That also refreshes the index, without which Git
// would write a file again that was only touched.
func (r *repository) diff(args ...string) []string {
	if !slices.Contains(args, "--") {
		args = append(args, "--")
	}
	return r.list(slices.Concat([]string{"-c", "diff.autoRefreshIndex=true", "diff", "--name-only", "-z", "--ignore-submodules"}, args)...)
}

// touched lists what some commits change.
func (r *repository) touched(args ...string) []string {
	return r.list(slices.Concat([]string{"log", "--format=", "--name-only", "-z", "--root", "--ignore-submodules"}, args, []string{"--"})...)
}

func (r *repository) files(pathspecs []string, options ...string) []string {
	if len(pathspecs) == 0 {
		pathspecs = []string{r.top}
	}
	return r.list(slices.Concat([]string{"ls-files", "-z", "--full-name"}, options, []string{"--"}, pathspecs)...)
}

func (r *repository) resolve(revision string) string {
	if strings.Contains(revision, "...") {
		from, to, _ := strings.Cut(revision, "...")
		return r.line("merge-base", cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD"))
	}
	return r.line("rev-parse", "--quiet", "--verify", revision)
}

func (r *repository) emptyTree() string { return r.line("hash-object", "-t", "tree", "--stdin") }

// head is the empty tree before the first commit.
func (r *repository) head() string {
	if head := r.resolve("HEAD"); head != "" {
		return head
	}
	return r.emptyTree()
}

func (r *repository) writtenByCheckout(c call, a arguments) []string {
	name := a.operand(0, "HEAD")
	target := r.resolve(name)
	if target == "" && len(a.operands) == 1 && len(a.paths) == 0 { // a branch that only a remote has
		if branches := strings.Fields(r.line("for-each-ref", "--format=%(objectname)", "refs/remotes/*/"+name)); len(branches) > 0 {
			return r.betweenHeadAnd(a, branches...)
		}
	}
	switch {
	case c.is("switch") && a.has("--orphan"):
		return r.betweenHeadAnd(a, r.emptyTree())
	case c.is("switch") && len(a.paths) > 0:
		return r.betweenHeadAnd(a, a.paths[0])
	case target == "" || len(a.operands) == 0 && (len(a.paths) > 0 || a.has("-p --patch")):
		return r.diff(slices.Concat([]string{"--"}, a.operands, a.paths)...)
	case len(a.operands)+len(a.paths) > 1:
		return r.diff(slices.Concat([]string{target, "--"}, a.operands[1:], a.paths)...)
	}
	return r.betweenHeadAnd(a, target)
}

func (r *repository) betweenHeadAnd(a arguments, targets ...string) (names []string) {
	for _, target := range targets {
		if names = append(names, r.diff(r.head(), target)...); a.has("-f --force --discard-changes -m --merge") {
			names = append(names, r.diff(target)...)
		}
	}
	return names
}

func (r *repository) writtenByRestore(a arguments) []string {
	staged := a.has("-S --staged")
	if staged && !a.has("-W --worktree") {
		return nil
	}
	pathspecs := slices.Concat([]string{"--"}, a.operands, a.paths)
	if source, ok := a.value("-s --source"); ok || staged {
		return r.diff(append([]string{cmp.Or(source, "HEAD")}, pathspecs...)...)
	}
	return r.diff(pathspecs...)
}

func (r *repository) writtenByReset(a arguments) []string {
	switch target := a.operand(0, "HEAD"); {
	case a.has("--hard"):
		return append(r.diff(target), r.diff("--cached", target)...)
	case a.has("--merge --keep"):
		return r.diff("--cached", target)
	}
	return nil
}

func (r *repository) writtenByMerge(a arguments) (names []string) {
	if a.has("--abort") {
		return r.diff("--cached")
	}
	if a.has("--continue --quit") {
		return nil
	}
	a.operands = append(a.operands, a.paths...)
	for i := range max(1, len(a.operands)) {
		theirs, head := a.operand(i, "@{upstream}"), r.head()
		// A merge writes what they changed, unless it is the same here already.
		differs := nameSet{}
		for _, name := range r.diff(head, theirs) {
			differs[name] = true
		}
		for _, name := range r.diff(cmp.Or(r.line("merge-base", head, theirs), r.emptyTree()), theirs) {
			if differs[name] {
				names = append(names, name)
			}
		}
	}
	return names
}

func (r *repository) writtenByRebase(a arguments) []string {
	switch {
	case a.has("--quit --edit-todo --show-current-patch"):
		return nil
	case a.has("--abort"):
		return r.diff(r.headBeforeRebase())
	case a.has("--continue --skip"):
		return r.touched(r.headBeforeRebase(), "^"+cmp.Or(r.resolve("REBASE_HEAD"), "HEAD"))
	case a.has("--root"):
		return r.touched("HEAD", a.operand(0, "HEAD"))
	}
	upstream, branch := a.operand(0, "@{upstream}"), a.operand(1, "HEAD")
	onto, _ := a.value("--onto")
	onto = r.resolve(cmp.Or(onto, upstream))
	if a.has("--keep-base") {
		onto = r.line("merge-base", upstream, branch)
	}
	names := r.diff("HEAD", branch)
	isUpToDate := onto == r.line("merge-base", upstream, branch) && r.line("rev-list", "--merges", branch, "^"+upstream, "--") == ""
	if isUpToDate && !a.has("-i --interactive -f --force-rebase --no-ff -x --exec --signoff --autosquash -r --rebase-merges") {
		return names
	}
	return slices.Concat(names, r.diff(branch, onto), r.touched(branch, "^"+upstream))
}

func (r *repository) headBeforeRebase() string {
	return cmp.Or(r.resolve("rebase-merge/orig-head"), r.resolve("rebase-apply/orig-head"), "ORIG_HEAD")
}

func (r *repository) autostashed(c call, a arguments) []string {
	if a.has("--no-autostash --continue --quit") || !a.has("--autostash") && r.line("config", "--bool", c.subcommand+".autoStash") != "true" {
		return nil
	}
	return append(r.diff("HEAD"), r.diff("--cached")...)
}

func (r *repository) writtenByStash(a arguments) []string {
	switch a.operand(0, "push") {
	case "push":
		return r.stashed(a, slices.Concat(a.operands[min(1, len(a.operands)):], a.paths))
	case "save":
		return r.stashed(a, nil)
	case "pop", "apply":
		stash := stashName(a.operand(1, "0"))
		return append(r.diff(stash+"^", stash), r.touched("--no-walk", stash+"^3")...)
	case "branch":
		stash := stashName(a.operand(2, "0"))
		return slices.Concat(r.diff("HEAD", stash+"^"), r.diff(stash+"^", stash), r.touched("--no-walk", stash+"^3"))
	}
	return nil
}

func (r *repository) stashed(a arguments, pathspecs []string) []string {
	limit := append([]string{"--"}, pathspecs...)
	names := r.diff(append([]string{"--cached"}, limit...)...)
	if !a.has("-S --staged") {
		names = append(names, r.diff(limit...)...)
	}
	if a.has("-a --all") {
		return append(names, r.files(pathspecs, "--others")...)
	}
	if a.has("-u --include-untracked") {
		return append(names, r.files(pathspecs, "--others", "--exclude-standard")...)
	}
	return names
}

func stashName(operand string) string {
	if strings.Trim(operand, "0123456789") == "" {
		return "stash@{" + operand + "}"
	}
	return operand
}
