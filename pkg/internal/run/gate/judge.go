package gate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// judgement builds one verdict.
type judgement struct {
	Situation
	*findings
	command Command
	verdict Verdict
}

// Judge applies the gates to c. Its error is a *policy.Error: invalid_command,
// catastrophic_command or permission_denied.
func Judge(c Command, s Situation) (Verdict, error) {
	if err := c.validate(); err != nil {
		return Verdict{}, err
	}
	j := judgement{Situation: s, findings: read(c, s.Hidden), command: c}
	if j.catastrophe != "" {
		return Verdict{}, policy.Errorf(policy.CatastrophicCommand, "%s", j.catastrophe).
			Hint("no mode or rule allows this; name only what should go, and check that each variable is set")
	}
	if j.hiddenPath != "" {
		return Verdict{}, hiddenError(j.hiddenPath)
	}
	for _, gate := range [...]func() error{j.applyShellRules, j.applyGit, j.applyMode} {
		if err := gate(); err != nil {
			return Verdict{}, err
		}
	}
	return j.verdict, nil
}

// JudgeFile applies the read or edit rules and the permission mode to a file
// tool's resolved path.
func JudgeFile(access FileAccess, path string, s Situation) (Verdict, error) {
	if !filepath.IsAbs(path) || strings.Contains(path, "\x00") {
		return Verdict{}, invalid("%s is not an absolute path", show(path)).Hint("give the file's full path")
	}
	path = filepath.Clean(path)
	layers, act := s.Rules.Read, "reading "
	if access == FileEdit {
		layers, act = s.Rules.Edit, "editing "
	}
	switch {
	case s.Hidden != nil && s.Hidden(path):
		return Verdict{}, hiddenError(path)
	case access == FileEdit && s.Outcome.Mode == policy.ReadOnly:
		return Verdict{}, policy.Errorf(policy.PermissionDenied, "a read-only agent cannot edit %s", show(path)).Hint(readOnlyHint)
	}
	names := []string{filepath.ToSlash(path)}
	for _, base := range [...]struct{ dir, prefix string }{{s.Workspace, ""}, {paths.Home(), "~/"}} {
		if relative, err := filepath.Rel(base.dir, path); err == nil && paths.Within(path, base.dir) {
			names = append(names, base.prefix+filepath.ToSlash(relative))
		}
	}
	j := judgement{Situation: s}
	rule := applyRules(layers, func(rule *decide.Rule) fit {
		if slices.ContainsFunc(names, func(name string) bool { return match(strings.TrimPrefix(rule.Pattern, "./"), name) }) {
			return fits
		}
		return misses
	})
	if err := j.obey(rule, ReasonRule, act, path); err != nil {
		return Verdict{}, err
	}
	if access == FileEdit && s.Outcome.Permission == decide.Strict {
		j.ask(ReasonStrict, act+path, "strict mode asks before %s%s", act, show(path))
	}
	return j.verdict, nil
}

const readOnlyHint = "use an agent and a sandbox mode that may write"

func hiddenError(path string) error {
	return policy.Errorf(policy.PermissionDenied, "%s is a hidden path", show(path)).
		Hint("without a sandbox to hide it, whatever names it is refused; `zuno debug config` shows the settings that hide paths")
}

// show quotes text for a message of one line.
func show(text string) string {
	const longest = 200
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strconv.Quote(strings.NewReplacer(unknown, "$(...)", globbed, "").Replace(text))
}

// text is the whole command. Two commands have the same text only if they are the same.
func (c Command) text() string {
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

// obey does what a rule says about an act on a subject. There is one question
// for each rule, and "always" answers for all that the rule matches.
func (j *judgement) obey(rule ruling, reason Reason, act, subject string) error {
	switch {
	case rule.is(decide.ActionDeny):
		err := policy.Errorf(policy.PermissionDenied, "%s forbids %s%s", rule, act, show(subject))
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
		j.ask(reason, key, "%s asks before %s%s", rule, act, show(subject))
	case rule.is(decide.ActionAllow) && j.verdict.AllowedBy == "":
		j.allowedBy(rule.String())
	}
	return nil
}

// mostQuestions keeps a long script from asking without end. Past it, one more
// question covers the whole command.
const mostQuestions = 8

func (j *judgement) obeyForCall(rule ruling, reason Reason, c call) error {
	if rule.Rule == nil {
		return nil
	}
	if rule.is(decide.ActionAsk) && len(j.verdict.Questions) >= mostQuestions {
		if len(j.verdict.Questions) == mostQuestions {
			j.ask(reason, j.command.text(), "further rules ask before running %s", show(j.command.text()))
		}
		return nil
	}
	return j.obey(rule, reason, "running ", joined(c.args))
}

func (j *judgement) applyShellRules() error {
	for _, c := range j.calls {
		if err := j.obeyForCall(j.decideCall(j.Rules.Shell, c), ReasonRule, c); err != nil {
			return err
		}
	}
	if j.doubt == "" {
		return nil
	}
	switch rule := decideUnseen(j.Rules.Shell); {
	case rule.is(decide.ActionDeny):
		return policy.Errorf(policy.PermissionDenied, "%s, so %s cannot be ruled out", j.doubt, rule).
			Hint("write each command out, with its name as plain text")
	case rule.is(decide.ActionAsk) && j.Auto:
		j.allowedBy("--auto")
	case rule.is(decide.ActionAsk):
		j.ask(ReasonRule, j.command.text(), "%s, so %s may apply to %s", j.doubt, rule, show(j.command.text()))
	}
	return nil
}

func (j *judgement) applyMode() error {
	confined, readOnly := j.Outcome.Kind == decide.Confined, j.Outcome.Mode == policy.ReadOnly
	askAbout := func(reason Reason, why string) {
		text := j.command.text()
		j.ask(reason, j.command.Dir+"\x00"+text, "%s: %s", why, show(text))
	}
	if readOnly && !confined && !j.onlyReads() {
		const why = "the agent is read-only, no sandbox holds it to that, and the command is not known to be read-only"
		if j.Outcome.Permission == decide.AllowAll { // which never asks, and cannot widen an agent
			return policy.Errorf(policy.PermissionDenied, why).Hint(readOnlyHint)
		}
		askAbout(ReasonNotReadOnly, why)
	}
	if j.Client {
		if why := j.whyDestructive(); why != "" {
			askAbout(ReasonDestructive, why)
		}
		if !confined {
			askAbout(ReasonUnconfined, "the command would run without a sandbox")
		}
	}
	if j.Outcome.Permission == decide.Strict {
		askAbout(ReasonStrict, "strict mode asks before every command")
	}
	return nil
}

func (j *judgement) whyDestructive() string {
	switch {
	case j.destruction != "":
		return show(j.destruction) + " destroys data"
	case j.doubt != "":
		return j.doubt + ", so it may destroy data"
	}
	temporary, _ := getenv(j.command.Env, "TMPDIR")
	for _, file := range j.overwritten {
		if !known(file) || paths.Within(file, j.Workspace) || paths.Within(file, "/tmp") || paths.Within(file, temporary) {
			continue
		}
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return "a redirection overwrites " + show(file) + ", outside the workspace"
		}
	}
	return ""
}

// applyGit applies the git_metadata rules, and decides on the grant.
func (j *judgement) applyGit() error {
	var writers []call
	for _, c := range j.calls {
		if c.program() == "git" && parseGit(c.args[1:]).writesMetadata() {
			writers = append(writers, c)
		}
	}
	// Without a sandbox there is nothing to grant, and the rules are all that holds.
	confined := j.Outcome.Kind == decide.Confined
	grantable := confined && j.Outcome.Mode != policy.ReadOnly
	flagged := grantable && j.GitWrite
	// The flag lets any program write, which would undo an administrator's rules.
	managed := flagged && slices.ContainsFunc(j.Rules.GitMetadata, isManagedRestriction)
	qualifies := grantable && (managed || !flagged && len(writers) > 0) && j.qualifiesForGit()
	if managed && !qualifies {
		return policy.Errorf(policy.PermissionDenied, "--allow-git-write would undo the git_metadata rules of managed policy").
			Hint("drop the flag, or run git commands by themselves, with no -c, redirection or substitution")
	}
	if flagged && len(writers) == 0 {
		writers = j.calls
	}
	if rule := decideUnseen(j.Rules.GitMetadata); j.doubt != "" && (flagged || !confined) && rule.is(decide.ActionDeny) {
		return policy.Errorf(policy.PermissionDenied, "%s, so %s on Git's metadata cannot be ruled out", j.doubt, rule).
			Hint("write each command out, with its name as plain text")
	}
	// A project's ask must not bring a grant that --auto would not get without it.
	trusted := slices.DeleteFunc(slices.Clone(j.Rules.GitMetadata), func(l decide.RuleLayer) bool { return l.Untrusted })
	byRule := true
	for _, c := range writers {
		rule := j.decideCall(j.Rules.GitMetadata, c)
		covered := rule.Rule != nil && (!j.Auto || j.decideCall(trusted, c).Rule != nil)
		byRule = byRule && covered
		if rule.is(decide.ActionDeny) || !confined || qualifies && covered {
			if err := j.obeyForCall(rule, ReasonGit, c); err != nil {
				return err
			}
		}
	}
	switch {
	case flagged:
		j.verdict.Git, j.verdict.AllowedBy = GitAllowed, "--allow-git-write"
	case !confined || len(writers) == 0:
	case !qualifies:
		j.verdict.Git = GitWanted
	case byRule:
		j.verdict.Git = GitAllowed
	case j.Outcome.Permission == decide.AllowAll:
		j.verdict.Git, j.verdict.AllowedBy = GitAllowed, decide.AllowAll.String()
	default:
		j.verdict.Git = GitOffered
	}
	return nil
}

func isManagedRestriction(l decide.RuleLayer) bool {
	return l.Managed && slices.ContainsFunc(l.Rules, func(rule decide.Rule) bool { return rule.Action != decide.ActionAllow })
}
