package zuno

import (
	"os"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
)

const startUsage = `Usage: zuno start [flags] NAME

Open a sandbox in the background, and return when it is ready. The commands that
"zuno run --in NAME" runs there share /tmp and background processes, and with
--publish or --network loopback, a loopback. Its policy is the one given now.`

const psUsage = `Usage: zuno ps [--json]

List the named sandboxes that are running.`

const stopUsage = `Usage: zuno stop NAME

End a named sandbox, with all its processes.`

const (
	inFlag   = "--in"
	idleFlag = "--idle"
)

func startSubcommand() subcommand {
	idle := flags.Flag{Name: idleFlag, Value: "TIME", Help: "stop after TIME with no process (default: 1h); 0 is never"}
	return subcommand{name: "start", summary: "open a named sandbox, for many commands to share", usage: startUsage, flags: append(runnerFlags(), idle), action: startNamed}
}

func psSubcommand() subcommand {
	return subcommand{name: "ps", summary: "list the named sandboxes", usage: psUsage, flags: []flags.Flag{{Name: jsonFlag, Help: "print a JSON array"}}, action: listNamed, flagsOnly: true}
}

func stopSubcommand() subcommand {
	return subcommand{name: "stop", summary: "end a named sandbox", usage: stopUsage, action: stopNamed}
}

// sandboxName is the sandbox that line asks to run in, if any.
func sandboxName(line flags.Line) (string, bool) {
	if name, given := line.Last(inFlag); given {
		return name, true
	}
	name := os.Getenv(config.InVariable)
	return name, name != ""
}
