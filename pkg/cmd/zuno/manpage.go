package zuno

import (
	"slices"

	"zuno/pkg/internal/cli/help"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/sys/version"
	"zuno/pkg/internal/text/flags"
)

func manualPage() string {
	page := help.NewPage("zuno", "run commands inside an OS sandbox", version.String())
	page.Section("SYNOPSIS")
	page.Text(synopsis)
	page.Section("DESCRIPTION")
	page.Text(introduction)

	shared := config.Flags()
	page.Section("OPTIONS")
	page.Text("Flags stand before or after the subcommand, and end at -- or the command.\nThese are for each subcommand that shows [flags].")
	page.Rows(flags.Rows(slices.Concat(shared, flags.Common())))

	page.Section("COMMANDS")
	for _, sub := range subcommands() {
		page.Subsection("zuno " + sub.name)
		page.Text(sub.usage)
		page.Rows(flags.Rows(slices.DeleteFunc(sub.flags, func(own flags.Flag) bool {
			return slices.ContainsFunc(shared, func(f flags.Flag) bool { return f.Name == own.Name && f.Help == own.Help })
		})))
	}

	page.Section("HELPER PROGRAMS")
	page.Text("These are installed in the same directory as zuno, and from the same build.\nEach is useful alone, and has --help.")
	page.Rows([]flags.Row{
		{Term: "zuno-shell", Text: "confine one command under the policy in its flags"},
		{Term: "zuno-guard", Text: "end a command's whole process tree when its parent ends"},
		{Term: "zuno-probe", Text: "report, in JSON, whether this host can confine"},
	})
	page.Section("ENVIRONMENT")
	page.Text("A variable stands for the flag below it.")
	page.Rows(config.Variables())
	page.Section("FILES")
	page.Text(`"zuno debug paths" lists the config files and directories that Zuno uses.`)
	page.Section("EXIT STATUS")
	page.Rows(exitCodes())
	page.Section("SEE ALSO")
	page.Text("bwrap(1), and the full manual in share/doc/zuno under the installation's prefix.")
	return page.String()
}
