package runner

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// admit applies the gates and gets the approvals that they call for. It returns
// what explains a failure for want of the Git grant.
func (r *Runner) admit(ctx context.Context, a *attempt) (explain func(*sandbox.Result), err error) {
	verdict, err := r.judge(a)
	if err != nil {
		return nil, err
	}
	confined := a.outcome.Kind == decide.Confined
	if err := a.approve(ctx, verdict); err != nil {
		return nil, err
	}
	granted := a.GitWrite || verdict.Git == gate.GitAllowed
	if confined && !granted && verdict.Git == gate.GitOffered && a.Conversation != nil {
		question := gate.Question{Reason: gate.ReasonGit, Text: "it writes to the repository's Git metadata", Key: "git_metadata"}
		if err := a.approve(ctx, gate.Verdict{Questions: []gate.Question{question}}); err != nil {
			return nil, err
		}
		granted = true
	}
	a.policy.GitWrite = granted && a.outcome.Mode != policy.ReadOnly
	return func(result *sandbox.Result) {
		if confined && !a.policy.GitWrite && verdict.Git != gate.GitNone && result.ExitCode != 0 {
			result.Denials = slices.DeleteFunc(result.Denials, func(d policy.Denial) bool { return d.Remedy == policy.GitRemedy })
			result.Denials = append(result.Denials, a.gitDenial(a.workspace))
		}
	}, nil
}

// Judge returns the gates' verdict on a request, for a host that can confine.
// It starts, asks and records nothing.
func Judge(settings *config.Config, auto bool, request Request) (verdict gate.Verdict, err error) {
	r := &Runner{Options: Options{Auto: auto}, Config: settings, goos: runtime.GOOS}
	request.delegable = true
	_, _, err = r.resolve(request, func(a *attempt) (*sandbox.PreparedCommand, error) {
		verdict, err = r.judge(a)
		return nil, err
	})
	return verdict, err
}

func (r *Runner) judge(a *attempt) (gate.Verdict, error) {
	situation, err := r.situation(a)
	if err != nil {
		return gate.Verdict{}, err
	}
	return gate.Judge(r.gateCommand(a, situation.Workspace), situation)
}

func (r *Runner) gateCommand(a *attempt, workspace string) gate.Command {
	// The gates expand variables and quote the result, so they see only those
	// that the command will.
	env, _ := secret.Scrub(a.Env, a.policy)
	command := gate.Command{Script: a.Script, Dir: a.Dir, Env: env, Overrides: a.overrides, Windows: r.goos == "windows"}
	if a.Script == "" {
		command.Args = a.Args
	} else if len(a.Args) > 0 {
		command.Bash = strings.TrimSuffix(filepath.Base(a.Args[0]), ".exe") == "bash"
		command.Syntax = gate.SyntaxOf(a.Args[0])
	}
	if a.Dir == "" {
		command.Dir = sandbox.StartingDir(workspace)
	} else if !filepath.IsAbs(a.Dir) {
		command.Dir = filepath.Join(workspace, a.Dir)
	}
	return command
}

func (r *Runner) situation(a *attempt) (gate.Situation, error) {
	workspace, err := sandbox.Workspace(a.policy)
	a.workspace = workspace
	situation := gate.Situation{
		Rules: r.Config.Rules, Outcome: a.outcome, Workspace: workspace, Client: a.Client, Auto: r.Auto, GitWrite: a.GitWrite,
	}
	if err == nil && a.outcome.Kind != decide.Confined && a.outcome.Kind != decide.ExplicitNative {
		var view sandbox.View
		view, err = sandbox.Look(a.policy)
		if situation.Hidden = view.IsHidden; r.goos == "windows" {
			situation.Hidden = func(path string) bool {
				spelled, err := filepath.EvalSymlinks(path) // in the disk's letter case, with no short names
				return view.IsHidden(path) || err == nil && view.IsHidden(spelled)
			}
		}
	}
	return situation, err
}

func (a *attempt) approve(ctx context.Context, verdict gate.Verdict) error {
	if verdict.AllowedBy != "" {
		a.approvals = append(a.approvals, verdict.AllowedBy)
	}
	if len(verdict.Questions) == 0 {
		return nil
	}
	for i, question := range verdict.Questions {
		verdict.Questions[i].Text = a.redactor().String(question.Text)
	}
	if err := a.Conversation.settle(ctx, a.redactor().String(a.describe()), verdict.Questions); err != nil {
		return err
	}
	a.approvals = append(a.approvals, "an approval")
	return nil
}

func (a *attempt) gitDenial(workspace string) policy.Denial {
	denial := policy.Denial{Operation: "write to", Target: filepath.Join(workspace, ".git"), Likely: true}
	switch {
	case a.outcome.Mode == policy.ReadOnly:
		denial.Remedy = "a read-only agent or mode never may, even with --allow-git-write"
	case a.Client:
		denial.Remedy = "send git commands by themselves, with no -c, redirection or substitution, so that the user or a git_metadata rule can allow them"
	case a.Conversation != nil: // the prompt has no flag to give
		denial.Remedy = "enter git commands by themselves, from the workspace, with no -c, redirection or substitution; or use `zuno run --allow-git-write`"
	default:
		denial.Remedy = policy.GitRemedy
	}
	return denial
}
