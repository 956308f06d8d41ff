package zuno

import (
	"zuno/pkg/internal/cli/prompt"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

func interact(_ flags.Syntax, line flags.Line) (int, error) {
	if line.Dashes { // a script that lost its command must not seem to succeed
		return 0, policy.Errorf(policy.UsageError, "no subcommand").Hint(runHint)
	}
	commands, err := newRunner(audit.SurfacePrompt, runner.WarmOnTerminal, line)
	if err != nil {
		return 0, err
	}
	defer commands.Close()
	return prompt.Run(commands)
}
