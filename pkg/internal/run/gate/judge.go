package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// judgement builds one verdict.
type judgement struct {
	Situation
	*trace.Findings
	command Command
	verdict Verdict
}

// Judge applies the gates to c. Its error is a *policy.Error: invalid_command,
// catastrophic_command or permission_denied.
func Judge(c Command, s Situation) (Verdict, error) {
	if err := c.validate(); err != nil {
		return Verdict{}, err
	}
	j := judgement{Situation: s, Findings: read(c, s.Hidden), command: c}
	if j.Catastrophe != "" {
		return Verdict{}, policy.Errorf(policy.CatastrophicCommand, "%s", j.Catastrophe).
			Hint("no mode or rule allows this; name only what should go, and check that each variable is set")
	}
	if j.HiddenPath != "" {
		return Verdict{}, hiddenError(j.HiddenPath)
	}
	for _, gate := range [...]func() error{j.applyShellRules, j.applyGit, j.applyMode} {
		if err := gate(); err != nil {
			return Verdict{}, err
		}
	}
	return j.verdict, nil
}

const readOnlyHint = "use an agent and a sandbox mode that may write"

func hiddenError(path string) error {
	return policy.Errorf(policy.PermissionDenied, "%s is a hidden path", argv.Quote(path)).
		Hint("without a sandbox to hide it, whatever names it is refused; `zuno debug config` shows the settings that hide paths")
}

// spelling is the whole command. Two commands have the same spelling only if they are the same.
func (c Command) spelling() string {
	if len(c.Args) == 0 {
		return c.Script
	}
	return shellparse.Join(c.Args)
}

func (j *judgement) allowedBy(who string) { j.verdict.AllowedBy = cmp.Or(j.verdict.AllowedBy, who) }

// ask adds a question, unless the mode is never to ask.
func (j *judgement) ask(reason Reason, key, format string, args ...any) {
	if j.Outcome.Permission == decide.AllowAll {
		j.allowedBy(decide.AllowAll.String())
		return
	}
	key = reason.String() + ":" + key
	if !slices.ContainsFunc(j.verdict.Questions, func(q Question) bool { return q.Key == key }) {
		j.verdict.Questions = append(j.verdict.Questions, Question{reason, fmt.Sprintf(format, args...), key})
	}
}

// applyRuling does what a rule says about an act on a subject. There is one question
// for each rule, and "always" answers for all that the rule matches.
func (j *judgement) applyRuling(rule ruling, reason Reason, act, subject string) error {
	switch {
	case rule.is(decide.ActionDeny):
		err := policy.Errorf(policy.PermissionDenied, "%s forbids %s%s", rule, act, argv.Quote(subject))
		if rule.uncertain {
			err = err.Hint("a variable, substitution or glob might make it match; write the arguments out")
		}
		return err.Hint("a deny rule is final; `zuno debug permissions` lists the rules")
	case rule.is(decide.ActionAsk) && j.Auto:
		j.allowedBy("--auto")
	case rule.is(decide.ActionAsk):
		key := act + rule.String() + rule.Pattern
		if strings.Trim(literalHead(rule.Pattern), " ") == "" { // a catch-all is answered for one subject only
			key = act + subject
		}
		j.ask(reason, key, "%s asks before %s%s", rule, act, argv.Quote(subject))
	case rule.is(decide.ActionAllow) && j.verdict.AllowedBy == "":
		j.allowedBy(rule.String())
	}
	return nil
}

// mostQuestions keeps a long script from asking without end. Past it, one more
// question covers the whole command.
const mostQuestions = 8

func (j *judgement) applyRulingToCall(rule ruling, reason Reason, c trace.Call) error {
	if rule.Rule == nil {
		return nil
	}
	if rule.is(decide.ActionAsk) && len(j.verdict.Questions) >= mostQuestions {
		if len(j.verdict.Questions) == mostQuestions {
			j.ask(reason, j.command.spelling(), "further rules ask before running %s", argv.Quote(j.command.spelling()))
		}
		return nil
	}
	return j.applyRuling(rule, reason, "running ", argv.Joined(c.Args))
}

func (j *judgement) applyShellRules() error {
	for _, c := range j.Calls {
		if err := j.applyRulingToCall(j.decideCall(j.Rules.Shell, c), ReasonRule, c); err != nil {
			return err
		}
	}
	if j.Incomplete == "" {
		return nil
	}
	switch rule := decideUnseen(j.Rules.Shell); {
	case rule.is(decide.ActionDeny):
		return policy.Errorf(policy.PermissionDenied, "%s, so %s cannot be ruled out", j.Incomplete, rule).
			Hint("write each command out, with its name as plain text")
	case rule.is(decide.ActionAsk) && j.Auto:
		j.allowedBy("--auto")
	case rule.is(decide.ActionAsk):
		j.ask(ReasonRule, j.command.spelling(), "%s, so %s may apply to %s", j.Incomplete, rule, argv.Quote(j.command.spelling()))
	}
	return nil
}
