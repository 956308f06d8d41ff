package runner

import (
	"cmp"
	"os"
	"strings"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// makeStateDir comes before any sandbox, which can mask only what exists.
func (r *Runner) makeStateDir() {
	if r.log.Dir != "" {
		_ = os.MkdirAll(r.log.Dir, 0o700) // the append reports the fault
	}
}

// recordStart writes the evidence that a command is about to start. An
// unconfined one may not start without it.
func (r *Runner) recordStart(a *attempt) error {
	record := r.record(a)
	if a.outcome.Kind != decide.Confined {
		if record.Outcome = audit.Unconfined; a.outcome.Kind == decide.Delegated {
			record.Outcome, record.Command = audit.Delegated, a.delegateArgs
		}
		return r.log.AppendDurably(record)
	}
	r.append(record)
	return nil
}

func (r *Runner) recordDenial(a *attempt, denial *policy.Error, target string) {
	if denial.Code != policy.AuditUnavailable {
		record := r.record(a)
		record.Outcome, record.Denial, record.Target = audit.Denied, denial, target
		r.append(record)
	}
}

func (r *Runner) append(record audit.Record) {
	if err := r.log.Append(record); err != nil {
		r.WarnOnce("this is not in the audit log: " + policy.AsError(err).Detail)
	}
}

func (r *Runner) record(a *attempt) audit.Record {
	requested := audit.Authority{
		Mode: a.asked.Mode, Network: r.Config.Policy.Network, Backend: a.asked.Backend, Permission: a.asked.Permission, GitWrite: a.GitWrite,
	}
	effective := audit.Authority{
		Mode: a.outcome.Mode, Network: a.policy.EffectiveNetwork(), Backend: a.policy.Backend, Permission: a.outcome.Permission, GitWrite: a.policy.GitWrite,
	}
	if a.outcome.Kind != decide.Confined {
		effective.Mode, effective.Network, effective.GitWrite = policy.DangerFullAccess, policy.NetworkAllow, true
	}
	record := audit.Record{
		Surface: r.Surface, Agent: cmp.Or(a.Agent, r.Config.Agent), Command: a.Args, Requested: requested, Effective: effective,
		Kind: a.outcome.Kind, AllowedBy: strings.Join(append([]string{r.chosenBy(a.outcome.Kind)}, a.approvals...), "; "),
		Grants: a.policy.Grants(), Workspace: a.workspace, Redactor: a.redactor(),
	}
	if a.Model && r.Surface != audit.SurfaceACP { // where there is nobody else to tell it from
		record.Surface = audit.SurfaceAgent
	}
	if a.Script != "" {
		record.Command = []string{Shell(), "-c", a.Script}
	}
	if record.Workspace == "" {
		record.Workspace, _ = sandbox.Workspace(a.policy) // its absence may be the fault on record
	}
	return record
}

// chosenBy names the layer that decided how a command runs.
func (r *Runner) chosenBy(kind decide.Kind) string {
	key := config.KeyMode
	switch kind {
	case decide.PlatformNative:
		return "platform default"
	case decide.Delegated:
		key = config.KeyDelegates
	case decide.TrustedNative:
		key = config.KeyBackend
	case decide.UnavailableFallback:
		key = config.KeyOnUnavailable
	case decide.Confined, decide.ExplicitNative:
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	origin, known := r.origins[key]
	if !known {
		origin = r.Config.Origin(key)
		r.origins[key] = origin
	}
	if origin.Source == config.SourceDefault {
		return origin.Source.String()
	}
	return origin.Source.String() + " " + origin.Name
}
