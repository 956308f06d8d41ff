package zuno

import (
	"context"
	"slices"
	"strings"

	"zuno/pkg/internal/proc/client"

	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/attach"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

const runUsage = `Usage: zuno run [flags] -- COMMAND [ARG...]
       zuno run [flags] -c SCRIPT [NAME [ARG...]]
       zuno run [flags] --prompt TEXT

Run a command in the sandbox, with its arguments, stdio, signals and exit code
unchanged. A script runs in $SHELL if that is sh, bash, dash or zsh, in bash
if it is zuno, and otherwise in /bin/sh; NAME and ARG become $0, $1 and so on.
With -c, "run" may be left out, so zuno can stand in as a SHELL. With --prompt,
a model works on TEXT, and its commands run in the sandbox.`

// As in a shell, -c is a switch, and the script is the first operand.
const (
	scriptFlag  = "-c"
	errexitFlag = "-e"
	loginFlag   = "-l"
)

func runSubcommand() subcommand {
	return subcommand{
		name:    "run",
		summary: "run a command or a script in the sandbox",
		usage:   runUsage,
		flags: append(append(runnerFlags(), turnFlags()...),
			flags.Flag{Name: inFlag, Value: "NAME", Help: "run in the sandbox that `zuno start` gave this name"},
			flags.Flag{Name: gitWriteFlag, Help: "let this command write Git's metadata, except what runs a program"},
			flags.Flag{Name: explainFlag, Help: "name removed variables and refused files, even after exit 0"},
			flags.Flag{Name: redactFlag, Help: "replace credentials in the output"},
			flags.Flag{Name: scriptFlag, Help: "run a shell script"},
			flags.Flag{Name: errexitFlag, Help: "with -c, stop at the first command that fails"},
			flags.Flag{Name: loginFlag, Help: "with -c, use a login shell"}),
		takesCommand: true,
		action:       run,
	}
}

func run(syntax flags.Syntax, line flags.Line) (int, error) {
	if name, ok := sandboxName(line); ok {
		return runIn(name, syntax, line)
	}
	if err := checkTurnFlags(line); err != nil {
		return 0, err
	}
	if line.Has(promptFlag) {
		return runTurn(line)
	}
	return runHere(syntax, line, func(*runner.Runner, *foreground.Job, runner.Prepared) {})
}

// runHere runs line's command in a sandbox of its own, and calls adjust just before it starts.
func runHere(syntax flags.Syntax, line flags.Line, adjust func(*runner.Runner, *foreground.Job, runner.Prepared)) (int, error) {
	client.ExpectOneCommand()
	commands, err := newRunner(audit.SurfaceRun, runner.OneShot, line)
	if err != nil {
		return 0, err
	}
	request, err := runRequest(syntax, line)
	if err != nil {
		return 0, err
	}
	request.Options = attach.Stdio(request.Options)
	pending, err := commands.Begin(context.Background(), request)
	if err != nil {
		return 0, err
	}
	job := foreground.CatchSignals() // while the sandbox starts
	job.KeepStdout, job.Explain = request.Redact, request.Explain
	prepared, err := pending.Ready(context.Background())
	if err != nil {
		return 0, err
	}
	adjust(commands, job, prepared)
	return job.Run(attach.Command{Prepared: prepared.Prepared}), nil
}

// runRequest is what line asks to run.
func runRequest(syntax flags.Syntax, line flags.Line) (request runner.Request, err error) {
	request = runner.Request{GitWrite: line.Has(gitWriteFlag), Redact: line.Has(redactFlag)}
	request.Explain = line.Has(explainFlag)
	request.Program, err = program(syntax, line)
	return request, err
}

// program is the argv or script that line asks to run.
func program(syntax flags.Syntax, line flags.Line) (runner.Program, error) {
	options := slices.DeleteFunc([]string{loginFlag, errexitFlag}, func(option string) bool { return !line.Has(option) })
	switch script := line.Has(scriptFlag); {
	case script && len(line.Operands) == 0:
		return nil, policy.Errorf(policy.UsageError, "-c needs a script").Hint("give it as one argument: zuno run -c 'ls | wc -l'")
	case script && len(line.Operands) > 1 && mayRestrict(syntax, line.Operands[1]):
		// As $0, a restriction would be dropped in silence.
		return nil, policy.Errorf(policy.UsageError, "%s comes after the script, where flags have ended", flags.Quote(line.Operands[1])).
			Hint("put it before -c")
	case script && (len(options) > 0 || len(line.Operands) > 1) && gate.SyntaxOf(runner.Shell()) != gate.Sh:
		return nil, policy.Errorf(policy.UsageError, "%s takes one script, with no -e, -l or arguments", runner.Shell()).Hint("put the whole script in one pair of quotes")
	case script:
		return runner.Script{Text: line.Operands[0], Login: line.Has(loginFlag), Errexit: line.Has(errexitFlag), Params: line.Operands[1:]}, nil
	case len(options) > 0:
		return nil, policy.Errorf(policy.UsageError, "%s is only for a script", options[0]).Hint("add -c, or drop %s", options[0])
	default:
		return runner.Argv(line.Operands), syntax.NeedCommand(line)
	}
}

// mayRestrict reports whether word is a flag that takes a value, or --redact.
func mayRestrict(syntax flags.Syntax, word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return name == redactFlag || slices.ContainsFunc(syntax.Flags, func(f flags.Flag) bool { return f.Name == name && f.Value != "" })
}
