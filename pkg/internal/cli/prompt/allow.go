package prompt

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"zuno/pkg/internal/run/allow"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

const saveFlag = "--save"

// allow widens the sandbox until the prompt ends. What a command asked for is granted only once the user has seen it,
// and so is what would end the sandbox.
func (s *session) allow(operand string) error {
	given, save, err := s.typedGrants(operand)
	hinted := len(given) == 0
	if err == nil && hinted {
		given, err = s.hintedGrants()
	}
	if err != nil {
		return err
	}
	grants, err := allow.Parse(given)
	if err != nil {
		return err
	}
	after, rebuilds, err := s.runner.Preview(s.agent, grants)
	if err == nil {
		err = allow.CheckForSession(s.runner.Settings(), &after, grants)
	}
	if err != nil {
		return err
	}
	spelt := "\n  " + strings.Join(allow.Spell(grants), "\n  ")
	if hinted {
		fmt.Fprintln(os.Stderr, "zuno: the last command that was refused asked for this. It chose what, so check it:"+spelt)
		if !onTerminal() {
			return policy.Errorf(policy.ApprovalRequired, "there is no terminal to ask on, so nothing was granted").Hint("give /allow the flags")
		}
	}
	if rebuilds && onTerminal() {
		fmt.Fprintln(os.Stderr, "That restarts the sandbox, whose /tmp and background processes are then gone.")
	}
	if (hinted || rebuilds) && onTerminal() {
		answer := ask("Grant it? Yes, always in this workspace, or no [y/a/n] ", s.input.answer)
		if answer == runner.No {
			return nil
		}
		save = save || answer == runner.Always
	}
	return s.grant(grants, save, spelt)
}

func (s *session) grant(grants config.Layer, save bool, spelt string) error {
	lasts := "until you leave"
	if save {
		saved, err := allow.Save(s.runner.Settings(), grants)
		if err != nil {
			return err
		}
		s.runner.WarnOnce(saved.Warnings...)
		lasts = "and saved in " + notice.Plain(saved.File)
	}
	if err := s.runner.Grant(grants); err != nil {
		return err
	}
	s.refused, s.exitCode = nil, 0
	fmt.Println("granted " + lasts + ":" + spelt)
	_, err := s.runner.Try(s.agent) // so that background processes have it at once
	return err
}

// typedGrants reads flags as the shell would, but expands nothing.
func (s *session) typedGrants(operand string) (given []flags.Given, save bool, err error) {
	list, err := shellparse.Parse(": " + operand)
	plain := err == nil && len(list) == 1 && len(list[0].Commands) == 1 && len(list[0].Commands[0].Redirects) == 0
	var words []string
	for i := 1; plain && i < len(list[0].Commands[0].Words); i++ {
		var word string
		word, plain = list[0].Commands[0].Words[i].Literal()
		words = append(words, word)
	}
	if !plain {
		return nil, false, policy.Errorf(policy.UsageError, "/allow takes flags as plain words").Hint("for example: /allow --allow-domain example.com")
	}
	syntax := flags.Syntax{Command: "zuno allow", Flags: append(allow.Flags(), flags.Flag{Name: saveFlag})}
	line, err := syntax.Parse(words)
	if err == nil {
		err = syntax.NeedNoOperands(line)
	}
	for _, flag := range line.Given {
		at := slices.IndexFunc(syntax.Flags, func(f flags.Flag) bool { return f.Name == flag.Name })
		if at < 0 {
			return nil, false, policy.Errorf(policy.UsageError, "/allow takes %s and the grant flags", saveFlag).Hint("`zuno allow --help` lists them")
		}
		if kind := syntax.Flags[at].Value; (kind == "DIR" || kind == "PATH") && flag.Value != "" && flag.Value[0] != '~' {
			flag.Value = s.absolute(flag.Value)
		}
		if flag.Name != saveFlag {
			given = append(given, flag)
		}
	}
	return given, line.Has(saveFlag), err
}

func (s *session) hintedGrants() ([]flags.Given, error) {
	const mostOffered = 5 // as many as are shown as hints
	var wanted []policy.Allowance
	for _, denial := range s.refused {
		if denial.Allow.Flag != "" && !slices.Contains(wanted, denial.Allow) && len(wanted) < mostOffered {
			wanted = append(wanted, denial.Allow)
		}
	}
	offered, leftOut, err := allow.Offer(s.runner.Settings().Policy, wanted)
	for _, line := range leftOut {
		fmt.Fprintln(os.Stderr, "zuno: not offered:", line)
	}
	if err == nil && len(offered) == 0 {
		err = policy.Errorf(policy.UsageError, "no hint has anything to offer").Hint("/explain COMMAND finds the files that it is refused; or name the grant, as in /allow --write DIR")
	}
	return offered, err
}
