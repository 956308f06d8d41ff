package gate

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
)

// The Git subcommands that only read, whatever their operands, and those that
// may be granted write access to the metadata.
const (
	gitReaders = "status diff log show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file " +
		"show-ref show-branch for-each-ref merge-base name-rev diff-tree diff-index diff-files range-diff cherry whatchanged " +
		"check-ignore check-attr check-ref-format count-objects var version"
	gitWriters = "add commit switch checkout restore stash rebase merge cherry-pick revert reset branch tag rm mv fetch pull am apply notes " +
		"push remote worktree lfs"
	// gitBystanders write files or use the network, but leave the metadata alone.
	gitBystanders = "help clean archive format-patch ls-remote clone"
)

// gitCall is the arguments of a call of git.
type gitCall struct {
	global     argv.Arguments
	subcommand string
	rest       []argv.Field // what follows the subcommand
	argv.Arguments
}

func parseGit(args []argv.Field) (g gitCall) {
	g.global = argv.ScanLeading(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source")
	if len(g.global.Operands) > 0 {
		g.subcommand, g.rest = g.global.Operand(0), g.global.Operands[1:]
	}
	valued := ""
	if argv.OneOf(g.subcommand, "commit merge tag stash notes") {
		valued = "-m --message -F --file"
	} else if g.subcommand == "remote" {
		valued = "-t --track -m --master"
	}
	g.Arguments = argv.Scan(g.rest, valued)
	return g
}

// reads reports whether the subcommand, as called, only looks at the repository.
func (g gitCall) reads() bool {
	const listing = "-l --list --contains --no-contains --merged --no-merged --points-at"
	switch g.subcommand {
	case "branch", "tag":
		return g.Only(listing+" -a --all -r --remotes -v --verbose -n -i --show-current --sort --format --color --no-color --column") &&
			(len(g.Operands) == 0 || g.Has(listing))
	case "stash":
		return len(g.rest) > 0 && argv.OneOf(g.rest[0].Text, "list show")
	case "worktree", "submodule", "notes":
		return argv.OneOf(g.Operand(0), "list status show")
	case "remote":
		return len(g.Operands) == 0 || g.Operand(0) == "get-url"
	case "reflog":
		return !argv.OneOf(g.Operand(0), "expire delete drop write")
	case "config":
		return g.Only("--get --get-all --get-regexp -l --list --global --local --system --show-origin --show-scope --bool --int -z") &&
			(g.Has("--get --get-all --get-regexp -l --list") || argv.OneOf(g.Operand(0), "get list") ||
				len(g.Operands) == 1 && strings.Contains(g.Operand(0), "."))
	case "symbolic-ref":
		return len(g.Operands) == 1 && g.Only("--short -q --quiet")
	default:
		return g.subcommand == "" || argv.OneOf(g.subcommand, gitReaders)
	}
}

func (g gitCall) writesMetadata() bool {
	if g.subcommand == "apply" {
		return g.Has("--index --cached -3 --3way -N --intent-to-add")
	}
	if g.subcommand == "config" && g.Has("--global --system") {
		return false
	}
	return !g.reads() && !argv.OneOf(g.subcommand, gitBystanders)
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
	all := argv.Scan(slices.DeleteFunc(slices.Clone(g.rest), func(f argv.Field) bool { return f.Text == "--" }), "")
	return all.Has(options) ||
		!g.global.Only("-C -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --version")
}

// destructive reports whether the call discards work that Git cannot bring back.
func (g gitCall) destructive() bool {
	switch g.subcommand {
	case "clean":
		return !g.Has("-n --dry-run")
	case "reset":
		return g.Has("--hard")
	case "checkout":
		return g.Has("-f --force") || slices.ContainsFunc(g.rest, func(f argv.Field) bool { return argv.OneOf(f.Text, "-- .") })
	case "switch":
		return g.Has("-f --force --discard-changes")
	case "restore":
		return !g.Has("-S --staged") || g.Has("-W --worktree")
	case "rm":
		return g.Has("-f --force")
	case "stash":
		return argv.OneOf(g.Operand(0), "drop clear")
	case "branch":
		return g.Has("-D") || g.Has("-d --delete") && g.Has("-f --force")
	case "push":
		return g.Has("-f --force-with-lease -d --delete --mirror --prune") ||
			slices.ContainsFunc(g.Operands, func(f argv.Field) bool { return strings.IndexAny(f.Text, "+:") == 0 })
	case "worktree":
		return g.Operand(0) == "remove" && g.Has("-f --force")
	case "reflog":
		return !g.reads()
	default:
		return argv.OneOf(g.subcommand, "filter-branch filter-repo prune")
	}
}
