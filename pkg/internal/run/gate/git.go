package gate

import (
	"path/filepath"
	"slices"
	"strings"
)

// The Git subcommands that only read, whatever their operands, and those that
// may be granted write access to the metadata.
const (
	gitReaders = "status diff log show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file " +
		"show-ref show-branch for-each-ref merge-base name-rev diff-tree diff-index diff-files range-diff cherry whatchanged " +
		"check-ignore check-attr check-ref-format count-objects var version"
	gitWriters = "add commit switch checkout restore stash rebase merge cherry-pick revert reset branch tag rm mv fetch pull am apply notes"
	// gitBystanders write files or use the network, but leave the metadata alone.
	gitBystanders = "help clean archive format-patch ls-remote clone"
)

// gitCall is the arguments of a call of git.
type gitCall struct {
	global     arguments
	subcommand string
	args       []field
	arguments
}

func parseGit(args []field) (g gitCall) {
	g.global = scanLeading(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source")
	if len(g.global.operands) > 0 {
		g.subcommand, g.args = g.global.operand(0), g.global.operands[1:]
	}
	valued := ""
	if among(g.subcommand, "commit merge tag stash notes") {
		valued = "-m --message -F --file"
	}
	g.arguments = scanAll(g.args, valued)
	return g
}

// reads reports whether the subcommand, as called, only looks at the repository.
func (g gitCall) reads() bool {
	const listing = "-l --list --contains --no-contains --merged --no-merged --points-at"
	switch g.subcommand {
	case "branch", "tag":
		return g.only(listing+" -a --all -r --remotes -v --verbose -n -i --show-current --sort --format --color --no-color --column") &&
			(len(g.operands) == 0 || g.has(listing))
	case "stash":
		return len(g.args) > 0 && among(g.args[0].text, "list show")
	case "worktree", "submodule", "notes":
		return among(g.operand(0), "list status show")
	case "remote":
		return len(g.operands) == 0 || g.operand(0) == "get-url"
	case "reflog":
		return !among(g.operand(0), "expire delete drop write")
	case "config":
		return g.only("--get --get-all --get-regexp -l --list --global --local --system --show-origin --show-scope --bool --int -z") &&
			(g.has("--get --get-all --get-regexp -l --list") || among(g.operand(0), "get list") ||
				len(g.operands) == 1 && strings.Contains(g.operand(0), "."))
	case "symbolic-ref":
		return len(g.operands) == 1 && g.only("--short -q --quiet")
	default:
		return g.subcommand == "" || among(g.subcommand, gitReaders)
	}
}

func (g gitCall) writesMetadata() bool {
	if g.subcommand == "apply" {
		return g.has("--index --cached -3 --3way -N --intent-to-add")
	}
	return !g.reads() && !among(g.subcommand, gitBystanders)
}

// escapes reports whether an option runs a program, or writes a file, of the caller's choosing.
func (g gitCall) escapes() bool {
	options := "--exec --upload-pack --receive-pack --output --ext-diff --open-files-in-pager --strategy --unsafe-paths --build-fake-ancestor --help"
	switch g.subcommand {
	case "rebase":
		options += " -x -s"
	case "merge", "pull":
		options += " -s"
	case "grep":
		options += " -O"
	}
	// The "--" that seems to end the options may be the value of one.
	all := scanAll(slices.DeleteFunc(slices.Clone(g.args), func(f field) bool { return f.text == "--" }), "")
	return all.has(options) ||
		!g.global.only("-C -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --version")
}

// destructive reports whether the call discards work that Git cannot bring back.
func (g gitCall) destructive() bool {
	switch g.subcommand {
	case "clean":
		return !g.has("-n --dry-run")
	case "reset":
		return g.has("--hard")
	case "checkout":
		return g.has("-f --force") || slices.ContainsFunc(g.args, func(f field) bool { return among(f.text, "-- .") })
	case "switch":
		return g.has("-f --force --discard-changes")
	case "restore":
		return !g.has("-S --staged") || g.has("-W --worktree")
	case "rm":
		return g.has("-f --force")
	case "stash":
		return among(g.operand(0), "drop clear")
	case "branch":
		return g.has("-D") || g.has("-d --delete") && g.has("-f --force")
	case "push":
		return g.has("-f --force-with-lease -d --delete --mirror --prune") ||
			slices.ContainsFunc(g.operands, func(f field) bool { return strings.IndexAny(f.text, "+:") == 0 })
	case "reflog":
		return !g.reads()
	default:
		return among(g.subcommand, "filter-branch filter-repo prune")
	}
}

// gitVariables do what -c or --git-dir does, or put other code in Git's place.
const gitVariables = "GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_EXEC_PATH GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS " +
	"GIT_EXTERNAL_DIFF LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV BASH_FUNC_git%%"

// qualifiesForGit reports whether the command is nothing but listed calls of the system's git.
func (j *judgement) qualifiesForGit() bool {
	if !j.plain || j.doubt != "" {
		return false
	}
	for name := range strings.SplitSeq(gitVariables, " ") {
		if value, _ := getenv(j.command.Env, name); value != "" {
			return false
		}
	}
	checked := ""
	for _, c := range j.calls {
		name, g := c.args[0].text, parseGit(c.args[1:])
		if c.program() != "git" || g.escapes() || !g.reads() && !among(g.subcommand, gitWriters) {
			return false
		}
		// A glob can match a file that is named like an option.
		takesPaths := among(g.subcommand, "add rm mv restore checkout reset commit")
		if mayHideOption(c.args[:len(c.args)-len(g.args)]) || !takesPaths && mayHideOption(g.args) {
			return false
		}
		dir := c.dir
		for _, o := range g.global.options {
			if o.name != "-C" {
				continue
			}
			if dir += "/" + o.value.text; filepath.IsAbs(o.value.text) { // not cleaned: link/.. is not "."
				dir = o.value.text
			}
			if !j.inWorkspace(dir) {
				return false
			}
		}
		if name != checked && (!j.inWorkspace(c.dir) || !j.isSystemGit(name, c.dir)) {
			return false
		}
		checked = name
	}
	return true
}
