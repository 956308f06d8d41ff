// Package zuno is the zuno program.
package zuno

import (
	"io"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox/secrets"
)

// subcommand is one thing that zuno does. Each has a file of its own.
type subcommand struct {
	name    string // the words after "zuno"
	summary string
	usage   string
	flags   []flags.Flag
	action  func(flags.Syntax, flags.Line) (exitCode int, err error)
	// flagsOnly refuses operands before the action is called.
	flagsOnly bool

	// What completion offers for the operands.
	takesCommand bool
	topics       func() []flags.Row
}

func subcommands() []subcommand {
	return slices.Concat([]subcommand{runSubcommand(), trySubcommand()}, draftSubcommands(), []subcommand{startSubcommand(), psSubcommand(), stopSubcommand(), mcpSubcommand(), acpSubcommand(), serveSubcommand(), allowSubcommand(), doctorSubcommand(), auditListSubcommand(), auditVerifySubcommand(), cacheListSubcommand(), cacheCleanSubcommand(), debugSandboxSubcommand(), debugConfigSubcommand(), debugPathsSubcommand(), debugPermissionsSubcommand(), completionSubcommand(), helpSubcommand()})
}

func (s subcommand) syntax() flags.Syntax {
	return flags.Syntax{Command: strings.TrimSpace("zuno " + s.name), Usage: s.usage, Flags: s.flags}
}

// Main runs the program, and exits.
func Main() {
	growStack()
	secrets.Enable()
	log.SetOutput(io.Discard) // net/http logs what a server sends unasked, which may echo a secret
	sub, args, err := dispatch(os.Args[1:])
	if err != nil {
		os.Exit(notice.Fail(os.Stderr, err))
	}
	syntax := sub.syntax()
	os.Exit(syntax.Run(args, os.Stdout, os.Stderr, func(line flags.Line) (int, error) {
		if err := client.CheckHeadroom(); err != nil {
			return 0, err
		}
		if sub.flagsOnly && len(line.Operands) > 0 {
			return 0, syntax.NeedNoOperands(line)
		}
		return sub.action(syntax, line)
	}))
}

// growStack has the stack copied once, while it is shallow, and not at each doubling.
//
//go:noinline
func growStack() {
	var frame [20 << 10]byte
	runtime.KeepAlive(&frame)
}

// dispatch finds the subcommand that args name, and returns args without its
// words. Flags may stand before, between and after those.
func dispatch(args []string) (subcommand, []string, error) {
	// Describing the other subcommands would add to every command's start.
	if len(args) > 0 && args[0] == "run" {
		return runSubcommand(), args[1:], nil
	}
	asShell := runSubcommand()
	if line, err := asShell.syntax().Parse(args); err == nil && line.Has(scriptFlag) {
		return asShell, args, nil
	}
	all := subcommands()
	// Until the subcommand is known, any one's flag is skipped over.
	anyFlag := flags.Syntax{Command: "zuno"}
	for _, sub := range all {
		anyFlag.Flags = append(anyFlag.Flags, sub.flags...)
	}
	for name := ""; ; {
		line, err := anyFlag.Parse(args)
		switch {
		case err != nil:
			return subcommand{}, nil, err
		case name == "" && line.Has(scriptFlag): // with a flag that run will refuse
			return asShell, args, nil
		case len(line.Operands) == 0 && name == "":
			return bare(), args, nil
		case len(line.Operands) == 0 && (line.Has(flags.Help) || line.Has(flags.ShortHelp)):
			return groupHelp(name), args, nil
		case line.Dashes && name == "":
			return subcommand{}, nil, policy.Errorf(policy.UsageError, "a subcommand must come before --").Hint(runHint)
		case line.Dashes || len(line.Operands) == 0:
			return subcommand{}, nil, unknownSubcommand(name)
		}
		name = strings.TrimPrefix(name+" "+line.Operands[0], " ")
		args = slices.Concat(args[:len(args)-len(line.Operands)], line.Operands[1:])
		if sub, ok := findSubcommand(all, name); ok {
			return sub, args, nil
		}
		if len(group(all, name)) == 0 {
			return subcommand{}, nil, unknownSubcommand(name)
		}
	}
}

func findSubcommand(all []subcommand, name string) (subcommand, bool) {
	if i := slices.IndexFunc(all, func(s subcommand) bool { return s.name == name }); i >= 0 {
		return all[i], true
	}
	return subcommand{}, false
}

// group lists the subcommands that start with a word such as "debug".
func group(all []subcommand, word string) (names []string) {
	for _, sub := range all {
		if strings.HasPrefix(sub.name, word+" ") {
			names = append(names, sub.name)
		}
	}
	return names
}

const runHint = "to run a command in the sandbox: zuno run -- COMMAND [ARG...]"

func unknownSubcommand(name string) error {
	all := subcommands()
	err := policy.Errorf(policy.UsageError, "zuno has no subcommand %s", flags.Quote(name))
	first, _, _ := strings.Cut(name, " ")
	if names := group(all, first); len(names) > 0 {
		return err.Hint("use zuno %s", strings.Join(names, ", or zuno "))
	}
	var names []string
	for _, sub := range all {
		names = append(names, sub.name)
	}
	return flags.Suggest(err, name, names).Hint(runHint).Hint("`zuno help` lists the subcommands")
}
