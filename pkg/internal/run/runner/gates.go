package runner

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// admit applies the gates and gets the approvals that they call for. It returns
// the plan to launch, which has the Git grant if that was given, and what explains
// a failure for want of that grant.
func (r *Runner) admit(ctx context.Context, c *command, p commandPlan) (_ commandPlan, explain func(*box.Result), err error) {
	verdict, err := r.judgeWithState(c, p)
	if err != nil {
		return p, nil, err
	}
	if err := c.approve(ctx, c.describe(), verdict); err != nil {
		return p, nil, err
	}
	confined := p.outcome.Kind == decide.Confined
	// No rule or person can give a draft the grant.
	grantable := p.Policy().Draft == ""
	granted := c.askedGitWrite || (grantable && verdict.Git == gate.GitAllowed)
	if confined && grantable && !granted && verdict.Git == gate.GitOffered && c.conversation != nil {
		question := gate.Question{Reason: gate.ReasonGit, Text: "it writes to the repository's Git metadata", Key: "git_metadata"}
		if err := c.approve(ctx, c.describe(), gate.Verdict{Questions: []gate.Question{question}}); err != nil {
			return p, nil, err
		}
		granted = true
	}
	if granted {
		p = p.withGitGrant()
	}
	return p, func(result *box.Result) {
		switch {
		case !confined || p.Policy().GitWrite || verdict.Git == gate.GitNone:
		case result.ExitCode == 0 && verdict.MovesRemoteBranches:
			result.Warnings = append(result.Warnings, "Git's metadata was read-only, so remote-tracking branches such as origin/main were not updated, "+
				"and no upstream was saved. Run `git fetch` where it may write: "+gitDenial(c.caller, p).Remedy)
		case result.ExitCode != 0:
			result.Denials = slices.DeleteFunc(result.Denials, func(d policy.Denial) bool { return d.Remedy == policy.GitRemedy })
			result.Denials = append(result.Denials, gitDenial(c.caller, p))
		}
	}, nil
}

// Judge returns the gates' verdict on a request, for a host that can confine.
// It starts, asks and records nothing.
func Judge(settings *config.Config, options Options, request Request) (verdict gate.Verdict, err error) {
	r := newRunner(settings, options)
	c, err := r.newCommand(request)
	if err != nil {
		return verdict, err
	}
	err = r.resolve(c.decision, func() error {
		planned, err := r.plan(c)
		if err == nil {
			verdict, err = r.judge(c, planned)
		}
		return err
	})
	return verdict, err
}

func (r *Runner) judge(c *command, p commandPlan) (gate.Verdict, error) {
	situation, err := r.situation(c.decision)
	if err != nil {
		return gate.Verdict{}, err
	}
	command := r.gateCommand(p.Plan, c.program.script, c.request.Env)
	if c.request.Shell != nil {
		command.Carried = c.request.Shell.Carried
	}
	verdict, err := gate.Judge(command, situation)
	if c.profileGit != noCommand && verdict.Git == gate.GitOffered || c.profileGit == everyCommand && verdict.Git == gate.GitAllowed && !c.request.GitWrite {
		verdict.Git, verdict.AllowedBy = gate.GitAllowed, profileGit
	}
	return verdict, err
}

// gateCommand is a plan as the gates read it. The overrides are the variables
// that the command's author chose.
func (r *Runner) gateCommand(p plan.Plan, script string, overrides []string) gate.Command {
	command := gate.Command{Script: script, Dir: p.Dir(), Env: p.Env(), Overrides: overrides, Windows: r.goos == "windows"}
	if p.Policy().Confined() {
		command.FinalEnv = sync.OnceValue(func() []string { return box.Environment(p) })
	}
	if args := p.Args(); script == "" {
		command.Args = args
	} else {
		command.Bash = strings.TrimSuffix(filepath.Base(args[0]), ".exe") == "bash"
		command.Syntax = gate.SyntaxOf(args[0])
	}
	return command
}

func (r *Runner) situation(d *decision) (gate.Situation, error) {
	situation := gate.Situation{
		Rules: r.Config.Rules, Outcome: d.outcome, Workspace: d.policy.Workspace, Client: d.client, Auto: r.Auto, GitWrite: d.askedGitWrite,
	}
	// With a sandbox nothing more is needed, and danger-full-access hides nothing.
	if d.outcome.Kind == decide.Confined || d.outcome.Kind == decide.ExplicitNative {
		return situation, nil
	}
	files, err := r.views.Look(d.policy)
	if situation.Hidden = files.IsHidden; r.goos == "windows" {
		situation.Hidden = func(path string) bool {
			spelled, err := filepath.EvalSymlinks(path) // in the disk's letter case, with no short names
			return files.IsHidden(path) || err == nil && files.IsHidden(spelled)
		}
	}
	return situation, err
}

// describe is the command as a person would type it.
func (c *command) describe() string {
	switch script := c.program.script; {
	case script == "":
		return shellparse.Join(c.program.args)
	case c.client && c.request.Dir != "":
		return "cd " + shellparse.Quote(c.request.Dir) + "; " + script
	default:
		return script
	}
}

func gitDenial(from caller, p commandPlan) policy.Denial {
	denial := policy.Denial{Operation: "write to", Target: filepath.Join(p.Workspace(), ".git"), Likely: true}
	switch {
	case p.Policy().Draft != "":
		denial.Remedy = "no command in a draft may; use plain mv and rm there, and Git after `zuno draft apply`"
	case p.outcome.Mode == policy.ReadOnly:
		denial.Remedy = "a read-only agent or mode never may, even with --allow-git-write"
	case from.client:
		denial.Remedy = "send git commands by themselves, with no -c, redirection or substitution, so that the user or a git_metadata rule can allow them"
	case from.conversation != nil: // the prompt has no flag to give
		denial.Remedy = "enter git commands by themselves, from the workspace, with no -c, redirection or substitution; or use `zuno run --allow-git-write`"
	default:
		denial.Remedy, denial.Allow = policy.GitRemedy, policy.Allowance{Flag: "--allow-git-write"}
	}
	return denial
}
