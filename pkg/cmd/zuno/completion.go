package zuno

import (
	"zuno/pkg/internal/cli/help"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

const completionUsage = `Usage: zuno completion bash|zsh|fish

Print the script that makes Tab complete zuno's subcommands, flags and values,
and the command to run. Load it from your shell's start-up file:

  bash  eval "$(zuno completion bash)"
  zsh   eval "$(zuno completion zsh)"     after compinit
  fish  zuno completion fish | source`

const completeFlag = "--complete"

func completionSubcommand() subcommand {
	return subcommand{
		name:    "completion",
		summary: "print the completion script for bash, zsh or fish",
		usage:   completionUsage,
		flags:   []flags.Flag{{Name: completeFlag, Help: "for the scripts: complete the last of the words after --"}},
		topics:  shellTopics,
		action:  complete,
	}
}

func shellTopics() (rows []flags.Row) {
	for _, shell := range help.Shells() {
		rows = append(rows, flags.Row{Term: shell})
	}
	return rows
}

func complete(_ flags.Syntax, line flags.Line) (int, error) {
	words := line.Operands
	if last := len(words) - 1; last >= 0 && line.Has(completeFlag) {
		return printText(help.Complete(completionTable(), words[:last], words[last]).String())
	}
	if len(words) != 1 {
		return 0, policy.Errorf(policy.UsageError, "zuno completion needs one shell").Hint("use zuno completion bash, zsh or fish")
	}
	script, err := help.Script(words[0])
	if err != nil {
		return 0, err
	}
	return printText(script)
}

func completionTable() (table []help.Subcommand) {
	for _, sub := range append(subcommands(), bare()) {
		entry := help.Subcommand{Name: sub.name, Summary: sub.summary, Flags: sub.flags}
		if sub.takesCommand {
			entry.ScriptFlag = scriptFlag
		}
		if sub.topics != nil {
			entry.Topics = sub.topics()
		}
		table = append(table, entry)
	}
	return table
}
