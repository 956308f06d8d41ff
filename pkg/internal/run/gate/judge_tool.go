package gate

import (
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/policy"
)

// JudgeTool applies the permission mode to a call of another program's tool.
// What that does is unknown, so "always" answers for the tool, whatever its arguments.
func JudgeTool(name string, s Situation) (Verdict, error) {
	j := judgement{Situation: s}
	if s.Outcome.Kind != decide.Confined {
		if s.Outcome.Mode == policy.ReadOnly {
			const why = "the agent is read-only, no sandbox holds it to that, and %s is not known to be read-only"
			if s.Outcome.Permission == decide.AllowAll { // which never asks, and cannot widen an agent
				return Verdict{}, policy.Errorf(policy.PermissionDenied, why, argv.Quote(name)).Hint(readOnlyHint)
			}
			j.ask(ReasonNotReadOnly, name, why, argv.Quote(name))
		}
		j.ask(ReasonUnconfined, name, "%s runs without a sandbox", argv.Quote(name))
	}
	if s.Outcome.Permission == decide.Strict {
		j.ask(ReasonStrict, name, "strict mode asks before every call of %s", argv.Quote(name))
	}
	return j.verdict, nil
}
