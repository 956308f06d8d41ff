package zuno

import (
	"context"
	"os"
	"slices"

	"zuno/pkg/internal/diagnose/probe"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
)

const debugSandboxUsage = `Usage: zuno debug sandbox [--mode MODE] [--network NETWORK] [--check] [flags]

Report, in JSON, how "zuno run" would run a command with the same settings.
The last check runs a real sandbox and confirms that a forbidden write and
socket fail in it.`

func debugSandboxSubcommand() subcommand {
	own := probe.Flags()
	others := slices.DeleteFunc(config.Flags(), func(f flags.Flag) bool {
		return slices.ContainsFunc(own, func(o flags.Flag) bool { return o.Name == f.Name })
	})
	return subcommand{
		name:      "debug sandbox",
		summary:   "report whether this host can confine, in JSON",
		usage:     debugSandboxUsage,
		flags:     append(own, others...),
		action:    debugSandbox,
		flagsOnly: true,
	}
}

func debugSandbox(_ flags.Syntax, line flags.Line) (int, error) {
	settings, err := configfile.Load(line)
	if err != nil {
		return 0, err
	}
	notice.Warn(os.Stderr, settings.Warnings...)
	report, err := probe.Fetch(context.Background(), settings)
	if err != nil {
		return 0, err
	}
	return probe.Print(os.Stdout, report, line)
}
