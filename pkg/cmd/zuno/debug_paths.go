package zuno

import (
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/flags"
)

const debugPathsUsage = `Usage: zuno debug paths [flags]

Print, in JSON, the directories that Zuno uses, and each place where it looks
for a config file, lowest layer first. This works when a file is invalid, too.`

func debugPathsSubcommand() subcommand {
	return subcommand{
		name:      "debug paths",
		summary:   "show Zuno's directories and config files, in JSON",
		usage:     debugPathsUsage,
		flags:     config.Flags(),
		action:    debugPaths,
		flagsOnly: true,
	}
}

type pathsReport struct {
	Home        string        `json:"home"`
	Workspace   string        `json:"workspace"`
	Config      string        `json:"config"`
	Managed     string        `json:"managed"`
	State       string        `json:"state"`
	Programs    string        `json:"programs"`
	ConfigFiles []config.File `json:"configFiles"`
}

func debugPaths(_ flags.Syntax, line flags.Line) (_ int, err error) {
	report := pathsReport{Home: paths.Home(), Config: paths.ConfigDir(), Managed: paths.ManagedDir(), State: paths.StateDir()}
	if report.Programs, err = paths.ProgramDir(); err != nil {
		return 0, err
	}
	if report.Workspace, report.ConfigFiles, err = configfile.Locate(line); err != nil {
		return 0, err
	}
	return 0, printIndented(report)
}
