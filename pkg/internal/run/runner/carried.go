package runner

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate"
)

// ShellState is what a prompt's earlier lines left behind. Commands chose it, so it is
// given to the shell from within, and never to the environment from which a sandbox is laid out.
// The runner cuts it down to what the command may have, before the command starts.
type ShellState struct {
	gate.Carried
	// Confined means that it came out of a sandbox.
	Confined bool
	// Secrets are NAME=VALUE entries to keep out of the log.
	Secrets []string
	// ForGit is set by the runner if it left only what is safe under the Git grant.
	ForGit bool
}

func (s *ShellState) withSecrets(env []string) []string {
	if s == nil {
		return env
	}
	return slices.Concat(env, s.Secrets)
}

// judgeWithState is judge, for the state with which c will really run.
func (r *Runner) judgeWithState(c *command, p commandPlan) (gate.Verdict, error) {
	state := c.request.Shell
	if state == nil {
		return r.judge(c, p)
	}
	if state.Confined && p.outcome.Kind != decide.Confined {
		state.Carried = gate.Carried{}
	}
	verdict, err := r.judge(c, p)
	earnsGrant := verdict.Git == gate.GitAllowed || verdict.Git == gate.GitOffered && c.conversation != nil
	if err != nil || !earnsGrant || c.askedGitWrite || p.Policy().Draft != "" {
		return verdict, err
	}
	all := state.Variables
	state.Carried, state.ForGit = state.Carried.ForGit(), true
	var dropped []string
	for name, v := range all {
		if _, kept := state.Variables[name]; v.Exported && !kept {
			dropped = append(dropped, name)
		}
	}
	if slices.Sort(dropped); len(dropped) > 0 {
		r.WarnOnce("a line that may write Git's metadata does not get what was exported at the prompt: " + strings.Join(dropped, ", "))
	}
	return r.judge(c, p)
}

// RedactWith spares no plain word, unlike [Runner.Redact], and also knows the secrets among these NAME=VALUE entries.
func (r *Runner) RedactWith(entries []string, text string) string {
	return r.latest.Load().redactorFor(&Request{Env: entries})().String(text)
}
