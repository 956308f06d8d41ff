// Package guard is the zuno-guard program.
package guard

import (
	"os"
	"strconv"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/gitview"
	"zuno/pkg/internal/proc/guard"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

const usage = `Usage: zuno-guard [flags] -- COMMAND [ARG...]

Run a command, with no sandbox. When the parent or the command ends, send TERM
to everything that the command started, daemons included, and then KILL.
If the parent cannot be watched, exit 125 without running the command.`

// Main runs the program, and exits.
func Main() {
	gitview.Main()
	args := os.Args[1:]
	if guard.Invoked(args) {
		os.Exit(guard.Supervise(args))
	}
	syntax := flags.Syntax{Command: "zuno-guard", Usage: usage, Flags: []flags.Flag{
		{Name: "--parent", Value: "PID", Help: "the process to watch (default: the guard's parent)"},
		{Name: "--grace", Value: "DURATION", Help: "time between TERM and KILL (default: " + client.DefaultGrace.String() + ")"},
		{Name: "--timeout", Value: "DURATION", Help: "end the tree after this long, and exit 124"},
	}}
	os.Exit(syntax.Run(args, os.Stdout, os.Stderr, func(line flags.Line) (int, error) {
		if err := client.CheckHeadroom(); err != nil {
			return 0, err
		}
		options := guard.Options{Args: line.Operands, Grace: client.DefaultGrace}
		for _, given := range line.Given {
			var err error
			switch given.Name {
			case "--parent":
				options.Parent, err = parsePID(given.Value)
			case "--grace":
				options.Grace, err = flags.Duration(given.Name, given.Value)
			case "--timeout":
				options.Timeout, err = flags.Duration(given.Name, given.Value)
			}
			if err != nil {
				return 0, err
			}
		}
		if err := syntax.NeedCommand(line); err != nil {
			return 0, err
		}
		return guard.Run(options), nil
	}))
}

func parsePID(text string) (int, error) {
	pid, err := strconv.ParseInt(text, 10, 32)
	if err != nil || pid <= 0 {
		return 0, policy.Errorf(policy.InvalidConfig, "--parent: %s is not a process ID", flags.Quote(text)).Hint("give a number above zero")
	}
	return int(pid), nil
}
