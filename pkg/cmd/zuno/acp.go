package zuno

import (
	"os"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/acp"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
)

const acpUsage = `Usage: zuno acp [flags]

Be an editor's agent, by the Agent Client Protocol on stdin and stdout. Each
session takes its workspace and project settings from the directory that the
editor names. Agents are its modes, and none wider than --agent is offered.`

func acpSubcommand() subcommand {
	return subcommand{
		name:      "acp",
		summary:   "be an editor's agent, by the Agent Client Protocol",
		usage:     acpUsage,
		flags:     runnerFlags(),
		action:    serveACP,
		flagsOnly: true,
	}
}

func serveACP(_ flags.Syntax, line flags.Line) (int, error) {
	if err := mayOpenSandbox(); err != nil {
		return 0, err
	}
	// Other faults wait for a session, where the editor shows them.
	if _, err := config.FromFlags(line); err != nil {
		return 0, err
	}
	ctx, stop := stdioServerContext()
	defer stop()
	return 0, acp.Serve(ctx, acp.Options{
		Log: func(text string) { notice.Warn(os.Stderr, text) },
		NewRunner: func(dir string, warn func(string)) (*runner.Runner, error) {
			settings, err := configfile.LoadAt(line, dir)
			if err != nil {
				return nil, err
			}
			return runner.New(&settings, runner.Options{Surface: audit.SurfaceACP, Reuse: runner.Warm, Auto: line.Has(autoFlag), Warn: warn}), nil
		},
	}, os.Stdin, os.Stdout)
}
