package zuno

import (
	"io"
	"os"
	"slices"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
)

const introduction = `Zuno runs commands inside an OS sandbox. By default a command cannot read your
home or credentials, has no network, and can write only to a private home and
/tmp, and to the workspace: this Git repository, or else this directory.`

const synopsis = `Usage: zuno run [flags] -- COMMAND [ARG...]
       zuno [flags] -c SCRIPT       run a shell script
       zuno [flags]                 an interactive prompt
       zuno SUBCOMMAND [flags]      "zuno help SUBCOMMAND" explains each`

const manFlag = "--man"

func exitCodes() []flags.Row {
	return []flags.Row{
		{Term: "124", Text: "--timeout ended the command"},
		{Term: "125", Text: "Zuno failed or refused to start, or a flag or setting is wrong"},
		{Term: "126", Text: "a permission rule or risk check refused it, or it is not executable"},
		{Term: "127", Text: "the command was not found"},
		{Term: "1", Text: "from Zuno itself: a check found a fault, or a --prompt turn failed"},
		{Term: "other", Text: "the command's own; death by signal N is 128+N"},
	}
}

func helpSubcommand() subcommand {
	return subcommand{
		name:    "help",
		summary: "explain Zuno or a subcommand",
		usage:   "Usage: zuno help [SUBCOMMAND]\n\nExplain Zuno or a subcommand.",
		flags:   []flags.Flag{{Name: manFlag, Help: "print all the help as a manual page, in roff"}},
		topics:  summaries,
		action:  runHelp,
	}
}

func summaries() (rows []flags.Row) {
	for _, sub := range subcommands() {
		rows = append(rows, flags.Row{Term: sub.name, Text: sub.summary})
	}
	return rows
}

// bare is zuno with no subcommand. Its help is the overview.
func bare() subcommand {
	return subcommand{
		usage: strings.Join([]string{
			introduction + "\n", synopsis + "\n", flags.Table("Subcommands", summaries()),
			flags.Table("Variables, and the flags that they stand for", config.Variables()), flags.Table("Exit codes", exitCodes()),
		}, "\n"),
		flags:  runnerFlags(),
		action: interact,
	}
}

// groupHelp stands for a word such as "debug", which has only help of its own.
func groupHelp(word string) subcommand {
	members := group(subcommands(), word)
	rows := slices.DeleteFunc(summaries(), func(row flags.Row) bool { return !slices.Contains(members, row.Term) })
	return subcommand{name: word, usage: "Usage: zuno " + word + " SUBCOMMAND [flags]\n\n" + flags.Table("Subcommands", rows)}
}

func runHelp(_ flags.Syntax, line flags.Line) (int, error) {
	all, name := subcommands(), strings.Join(line.Operands, " ")
	sub, ok := findSubcommand(all, name)
	switch {
	case line.Has(manFlag):
		return printText(manualPage())
	case name == "":
		sub = bare()
	case len(group(all, name)) > 0:
		sub = groupHelp(name)
	case !ok:
		return 0, unknownSubcommand(name)
	}
	return printText(sub.syntax().HelpText())
}

func printText(text string) (int, error) {
	_, err := io.WriteString(os.Stdout, text)
	return 0, err
}
