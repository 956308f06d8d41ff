package gate

import (
	"slices"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/policy"
)

// applyGit applies the git_metadata rules, and decides on the grant.
func (j *judgement) applyGit() error {
	var writers []trace.Call
	for _, c := range j.Calls {
		if c.Program == "git" && parseGit(c.Args[1:]).writesMetadata() {
			writers = append(writers, c)
		}
	}
	// Without a sandbox there is nothing to grant, and the rules are all that holds.
	confined := j.Outcome.Kind == decide.Confined
	grantable := confined && j.Outcome.Mode != policy.ReadOnly
	flagged := grantable && j.GitWrite
	// The flag lets any program write, which would undo an administrator's rules.
	managed := flagged && ManagedLimitsGit(j.Rules)
	qualifies := grantable && (managed || !flagged && len(writers) > 0) && j.qualifiesForGit()
	if managed && !qualifies {
		return policy.Errorf(policy.PermissionDenied, "--allow-git-write would undo the git_metadata rules of managed policy").
			Hint("drop the flag, or run git commands by themselves, with no -c, redirection or substitution")
	}
	if flagged && len(writers) == 0 {
		writers = j.Calls
	}
	if rule := decideUnseen(j.Rules.GitMetadata); j.Incomplete != "" && (flagged || !confined) && rule.is(decide.ActionDeny) {
		return policy.Errorf(policy.PermissionDenied, "%s, so %s on Git's metadata cannot be ruled out", j.Incomplete, rule).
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
			if err := j.applyRulingToCall(rule, ReasonGit, c); err != nil {
				return err
			}
		}
	}
	j.verdict.MovesRemoteBranches = slices.ContainsFunc(writers, func(c trace.Call) bool {
		g := parseGit(c.Args[1:])
		return c.Program == "git" && argv.OneOf(g.subcommand, "push fetch") && !g.Has("--dry-run") && j.inWorkspace(c.Dir)
	})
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

// ManagedLimitsGit reports whether managed policy keeps the Git grant to plain Git commands.
func ManagedLimitsGit(rules decide.Rules) bool {
	return slices.ContainsFunc(rules.GitMetadata, func(l decide.RuleLayer) bool {
		return l.Managed && slices.ContainsFunc(l.Rules, func(rule decide.Rule) bool { return rule.Action != decide.ActionAllow })
	})
}

// DeniesSomeGit reports whether a git_metadata rule denies anything.
func DeniesSomeGit(rules decide.Rules) bool {
	return decideUnseen(rules.GitMetadata).is(decide.ActionDeny)
}
