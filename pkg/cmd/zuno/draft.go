package zuno

import (
	"crypto/rand"
	"slices"
	"strings"

	"zuno/pkg/internal/cli/drafts"
	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

const draftListUsage = `Usage: zuno draft list [--json]

Print each draft of this workspace, with its count of changes and its size.
"zuno run --draft NAME" makes one: a copy-on-write view of the workspace.`

const draftDiffUsage = `Usage: zuno draft diff [NAME] [--stat] [--json] [-- PATH...]

Print a draft's changes as a patch that "git apply" takes. Paths that Git
ignores are only counted, unless named. With one draft, NAME may be left out.`

const draftApplyUsage = `Usage: zuno draft apply [NAME] [--force] [-- PATH...]

Make a draft's changes real, all or none. If the workspace has changed at one of
their paths too, change nothing and exit 1. What is protected, hidden or run by
the host stays in the draft unless it is named.`

const draftUndoUsage = `Usage: zuno draft undo

Reverse the last apply, and give the changes back to the draft. If that would
lose a later edit, change nothing and exit 1.`

const draftDropUsage = `Usage: zuno draft drop [NAME]

Throw a draft away.`

const tryUsage = `Usage: zuno try [flags] -- COMMAND [ARG...]
       zuno try [flags] -c SCRIPT

Run a command in a fresh draft, and list what it changed. On a terminal, ask
whether to apply that, show the diff, keep the draft or drop it. Elsewhere, keep
the draft and print its name. The exit code is the command's, or 1 on a conflict.`

const (
	draftStatFlag  = "--stat"
	draftForceFlag = "--force"
)

// draftOperands is how much may follow a draft subcommand.
type draftOperands uint8

const (
	noDraft draftOperands = iota
	draftName
	draftNameAndPaths
)

func draftSubcommands() []subcommand {
	asJSON := flags.Flag{Name: jsonFlag, Help: "print JSON"}
	one := func(name, summary, usage string, operands draftOperands, act func(drafts.Request) (int, error), own ...flags.Flag) subcommand {
		return subcommand{
			name: "draft " + name, summary: summary, usage: usage,
			flags: append(own, config.WorkspaceOption()),
			action: func(syntax flags.Syntax, line flags.Line) (int, error) {
				request, err := draftRequest(syntax, line, operands)
				if err != nil {
					return 0, err
				}
				return act(request)
			},
		}
	}
	return []subcommand{
		one("list", "show this workspace's drafts", draftListUsage, noDraft, drafts.List, asJSON),
		one("diff", "show what a draft has changed", draftDiffUsage, draftNameAndPaths, drafts.Diff, asJSON,
			flags.Flag{Name: draftStatFlag, Help: "list the paths, with their counts of lines"}),
		one("apply", "make a draft's changes real", draftApplyUsage, draftNameAndPaths, drafts.Apply,
			flags.Flag{Name: draftForceFlag, Help: "overwrite what has changed in the workspace too"}),
		one("undo", "reverse the last apply", draftUndoUsage, noDraft, drafts.Undo),
		one("drop", "throw a draft away", draftDropUsage, draftName, drafts.Drop),
	}
}

// draftRequest takes flags after the name too.
func draftRequest(syntax flags.Syntax, line flags.Line, operands draftOperands) (request drafts.Request, err error) {
	var name string
	if operands != noDraft && !line.Dashes && len(line.Operands) > 0 {
		name = line.Operands[0]
		before := line.Given
		if line, err = syntax.Parse(line.Operands[1:]); err == nil {
			err = draft.CheckName(name)
		}
		if line.Given = append(before, line.Given...); err != nil {
			return request, err
		}
		if line.Has(flags.Help) || line.Has(flags.ShortHelp) || line.Has(flags.Version) {
			return request, policy.Errorf(policy.UsageError, "nothing was done with the draft %s", name).Hint("ask for help without a name: %s --help", syntax.Command)
		}
	}
	if operands != draftNameAndPaths {
		err = syntax.NeedNoOperands(line)
	} else if !line.Dashes && len(line.Operands) > 0 {
		err = policy.Errorf(policy.UsageError, "%s follows the draft's name", flags.Quote(line.Operands[0])).Hint("put -- before paths")
	}
	if err != nil {
		return request, err
	}
	settings, err := loadToRun(line)
	settings.Policy.Draft = name
	return drafts.Request{
		Policy: settings.Policy, Paths: line.Operands, Stat: line.Has(draftStatFlag), JSON: line.Has(jsonFlag), Force: line.Has(draftForceFlag),
	}, err
}

func trySubcommand() subcommand {
	return subcommand{
		name:    "try",
		summary: "run a command in a fresh draft, and review its changes",
		usage:   tryUsage,
		flags: append(slices.DeleteFunc(runnerFlags(), func(f flags.Flag) bool { return f.Name == config.DraftFlag }),
			flags.Flag{Name: scriptFlag, Help: "run a shell script"}),
		takesCommand: true,
		action:       try,
	}
}

func try(syntax flags.Syntax, line flags.Line) (int, error) {
	name := "try-" + strings.ToLower(rand.Text()[:8])
	line.Given = append(line.Given, flags.Given{Name: config.DraftFlag, Value: name})
	var review drafts.Request
	var ran *foreground.Job
	exitCode, err := runHere(syntax, line, func(commands *runner.Runner, job *foreground.Job, prepared runner.Prepared) {
		review.Policy, job.KeepStdout, ran = commands.Config.Policy, true, job
		prepared.After(func(result *box.Result) {
			if result.Signal != 0 { // it may end this process too
				result.Warnings = append(result.Warnings, "the command was cut short; what it changed is in the draft "+name)
			}
		})
	})
	if err != nil {
		return 0, err
	}
	ran.Release()
	if reviewCode, err := drafts.Review(review); reviewCode != 0 || err != nil {
		return reviewCode, err
	}
	return exitCode, nil
}
