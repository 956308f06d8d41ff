package prompt

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// directive is a line for the prompt itself.
type directive struct {
	name, operand, help string
	act                 func(s *session, operand string) error
}

const askDirective = "/ask"

func directives() []directive {
	return []directive{
		{"/agent", "NAME", "switch agent, or list the agents", (*session).switchAgent},
		{"/allow", "[--save] [FLAGS]", "grant what the last hint asked for, or these flags", (*session).allow},
		{"/explain", "COMMAND", "run it as --explain does, for hints about files", (*session).explain},
		{askDirective, "TEXT", "have the model do what TEXT asks", (*session).askModel},
		{"/forget", "", "start the next /ask afresh", (*session).forget},
		{"/diff", "[PATH...]", "show the draft's changes; --stat lists them", (*session).diff},
		{"/apply", "[PATH...]", "make the draft's changes real; --force overwrites conflicts", (*session).apply},
		{"/status", "", "show what commands may do now", (*session).status},
		{"/help", "", "show this", (*session).help},
		{"/exit", "", "leave, as exit and Ctrl-D do", func(s *session, _ string) error { s.leaving = true; return nil }},
	}
}

// isDirective tells "/status" from "/bin/ls". A misspelt one counts, unless it
// is a file.
func isDirective(line string) bool {
	word := ""
	for word = range strings.FieldsSeq(line) {
		break
	}
	name, slash := strings.CutPrefix(word, "/")
	if !slash || name == "" || strings.ContainsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return false
	}
	_, err := os.Stat(word)
	return err != nil || slices.ContainsFunc(directives(), func(d directive) bool { return d.name == word })
}

func (s *session) runDirective(line string) {
	name := strings.Fields(line)[0]
	operand := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), name))
	for _, d := range directives() {
		if d.name == name {
			if err := d.act(s, operand); err != nil {
				s.fail(err)
			}
			return
		}
	}
	s.fail(flags.Suggest(policy.Errorf(policy.UsageError, "the prompt has no %s", name), name, directiveNames("")).Hint("/help lists what it has"))
}

func (s *session) switchAgent(name string) error {
	if name == "" {
		fmt.Println(notice.Plain("agents: " + strings.Join(s.runner.Settings().AgentNames(), ", ") + "; now " + s.agent))
		return nil
	}
	outcome, err := s.runner.Try(name)
	if err != nil {
		refusal := *policy.AsError(err)
		refusal.Hints = append(slices.Clone(refusal.Hints), "the agent is still "+s.agent)
		return &refusal
	}
	s.agent, s.outcome = name, outcome
	return nil
}

func (s *session) status(string) error {
	p := s.runner.Settings().Policy
	confinement, unenforced := "confined", ""
	if s.outcome.Kind != decide.Confined {
		confinement, unenforced = "UNCONFINED ("+s.outcome.Kind.String()+")", " (not enforced)"
	}
	rows := [][2]string{
		{"agent", s.agent},
		{"sandbox", confinement},
		{"mode", s.outcome.Mode.String() + unenforced},
		{"network", p.NetworkLabel() + unenforced},
		{"credentials", p.Credentials.String() + unenforced},
		{"permissions", s.outcome.Permission.String()},
		{"workspace", s.workspace},
		{"directory", s.dir},
	}
	for _, grant := range runner.Described(p).Grants() {
		if !slices.ContainsFunc(rows, func(row [2]string) bool { return row[0] == grant.Label }) {
			rows = append(rows, [2]string{grant.Label, strings.Join(slices.Compact(slices.Sorted(slices.Values(grant.Values))), ", ")}) // several layers may give one
		}
	}
	for _, row := range rows {
		fmt.Printf("%-15s %s\n", row[0], notice.Plain(row[1]))
	}
	return nil
}

func (s *session) help(string) error {
	var rows []flags.Row
	for _, d := range directives() {
		rows = append(rows, flags.Row{Term: strings.TrimSpace(d.name + " " + d.operand), Text: d.help})
	}
	fmt.Print("Each line runs as a shell script. The directory, variables, functions and aliases carry over.\nTab completes, and Ctrl-R finds the last line that holds what you have typed.\n", flags.Table("The prompt's own", rows))
	return nil
}
