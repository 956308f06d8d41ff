// Package probe is the zuno-probe program.
package probe

import (
	"os"
	"runtime"

	"zuno/pkg/internal/diagnose/probe"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const usage = `Usage: zuno-probe [--mode MODE] [--network NETWORK] [--check]

Report, in JSON, whether this host can confine commands. The last check runs
a real sandbox and confirms that a forbidden write and socket fail in it.
No settings are read: "zuno debug sandbox" reports on yours.`

// Main runs the program, and exits.
func Main() {
	args := os.Args[1:]
	if probe.Invoked(args) {
		if err := probe.Answer(args, os.Stdin, os.Stdout); err != nil {
			os.Exit(notice.Fail(os.Stderr, err))
		}
		os.Exit(0)
	}
	syntax := flags.Syntax{Command: "zuno-probe", Usage: usage, Flags: probe.Flags()}
	os.Exit(syntax.Run(args, os.Stdout, os.Stderr, func(line flags.Line) (int, error) {
		if err := client.CheckHeadroom(); err != nil {
			return 0, err
		}
		if err := syntax.NeedNoOperands(line); err != nil {
			return 0, err
		}
		if runtime.GOOS == "windows" && !line.Has("--mode") { // there, only a mode that is given asks for confinement
			line.Given = append(line.Given, flags.Given{Name: "--mode", Value: policy.WorkspaceWrite.String()})
		}
		settings, err := config.LoadFlags(line)
		if err != nil {
			return 0, err
		}
		return probe.Print(os.Stdout, probe.Run(probe.SettingsOf(settings)), line)
	}))
}
