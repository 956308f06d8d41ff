package zuno

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"zuno/pkg/internal/run/allow"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

const allowUsage = `Usage: zuno allow GRANT-FLAG...
       zuno allow --last [--yes]
       zuno allow --list | --reset

Save grants for this workspace, under workspaces.PATH in the global config. A
new domain also reaches running sandboxes that have a proxy.`

const (
	lastFlag  = "--last"
	yesFlag   = "--yes"
	listFlag  = "--list"
	resetFlag = "--reset"
)

func allowSubcommand() subcommand {
	return subcommand{
		name:    "allow",
		summary: "save grants for this workspace",
		usage:   allowUsage,
		flags: append(allow.Flags(),
			config.WorkspaceOption(),
			flags.Flag{Name: lastFlag, Help: "show what the last run here was refused, and ask whether to save it"},
			flags.Flag{Name: yesFlag, Help: "with --last, do not ask"},
			flags.Flag{Name: listFlag, Help: "print this workspace's saved grants"},
			flags.Flag{Name: resetFlag, Help: "remove them"}),
		action:    allowAction,
		flagsOnly: true,
	}
}

func allowAction(_ flags.Syntax, line flags.Line) (int, error) {
	grants, err := allow.Parse(line.Given)
	if err != nil {
		return 0, err
	}
	asked := slices.DeleteFunc([]bool{len(grants) > 0, line.Has(lastFlag), line.Has(listFlag), line.Has(resetFlag)}, func(given bool) bool { return !given })
	if len(asked) != 1 || line.Has(yesFlag) && !line.Has(lastFlag) {
		return 0, policy.Errorf(policy.UsageError, "zuno allow takes either grants, --last [--yes], --list or --reset").Hint("for example: zuno allow --allow-domain example.com")
	}
	if err := sandbox.Nested(); err != nil {
		return 0, err
	}
	line.Given = slices.DeleteFunc(line.Given, func(given flags.Given) bool {
		return slices.ContainsFunc(allow.Flags(), func(flag flags.Flag) bool { return flag.Name == given.Name })
	})
	if line.Has(listFlag) || line.Has(resetFlag) {
		return 0, listOrReset(line)
	}
	settings, err := configfile.Load(line)
	if err != nil {
		return 0, err
	}
	if line.Has(lastFlag) {
		if grants, err = confirmLast(settings.Policy, line.Has(yesFlag)); len(grants) == 0 || err != nil {
			return policy.ExitFault, err
		}
	}
	saved, err := allow.Save(&settings, grants)
	if err != nil {
		return 0, err
	}
	notice.Warn(os.Stderr, saved.Warnings...)
	_, err = fmt.Printf("saved for %s, in %s:\n%s", notice.Plain(saved.Workspace), notice.Plain(saved.File), lines("  ", allow.Spell(grants)))
	return 0, err
}

func lines(indent string, list []string) string {
	if len(list) == 0 {
		return ""
	}
	return indent + strings.Join(list, "\n"+indent) + "\n"
}

// listOrReset works even where a saved grant, or a project's file, stops every run.
func listOrReset(line flags.Line) error {
	workspace, err := realWorkspace(line)
	if err != nil {
		return err
	}
	find, lead := configfile.SavedGrants, ""
	if line.Has(resetFlag) {
		find, lead = configfile.RemoveGrants, "removed "
	}
	grants, err := find(workspace)
	if err != nil {
		return err
	}
	if len(grants) == 0 && line.Has(resetFlag) {
		fmt.Fprintln(os.Stderr, "zuno: nothing is saved for", notice.Plain(workspace))
	}
	_, err = fmt.Print(lines(lead, allow.Spell(grants)))
	return err
}

// confirmLast returns the grants that the user accepts, having said why if there are none.
func confirmLast(p policy.Policy, yes bool) (config.Layer, error) {
	workspace, err := allow.Workspace(p)
	if err != nil {
		return nil, err
	}
	wanted, err := allow.Last(workspace)
	if err != nil {
		return nil, err
	}
	offered, leftOut, err := allow.Offer(p, wanted)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(os.Stderr, lines("zuno: not offered: ", leftOut))
	grants, err := allow.Parse(offered)
	if len(grants) == 0 || err != nil {
		fmt.Fprintln(os.Stderr, "zuno: the last run in", notice.Plain(workspace), "left nothing to offer; with --explain, a run also notes files")
		return nil, err
	}
	fmt.Fprint(os.Stderr, "zuno: the last run asked for these. Its command chose them, so check each:\n", lines("  ", allow.Spell(grants)))
	if yes {
		return grants, nil
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, policy.Errorf(policy.ApprovalRequired, "there is no terminal to ask on, so nothing was saved").Hint("add %s to save them", yesFlag)
	}
	fmt.Fprintf(os.Stderr, "Save them for %s? [y/N] ", notice.Plain(workspace))
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		fmt.Fprintln(os.Stderr, "zuno: nothing was saved")
		return nil, nil
	}
	return grants, nil
}
