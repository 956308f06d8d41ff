package runner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/providers"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/policy"
)

// recordStart writes the evidence that a command is about to start. An
// unconfined one may not start without it.
func (r *Runner) recordStart(d *decision) error {
	record := r.record(d)
	if r.used.Store(true); d.outcome.Kind != decide.Confined {
		r.ranUnconfined.Store(true)
		if record.Outcome = audit.Unconfined; d.outcome.Kind == decide.Delegated {
			record.Outcome = audit.Delegated
		}
		return r.log.AppendDurably(record)
	}
	r.append(record)
	return nil
}

func (r *Runner) recordDenial(d *decision, denial *policy.Error, target string) {
	if denial.Code != policy.AuditUnavailable {
		record := r.record(d)
		record.Outcome, record.Denial, record.Target = audit.Denied, denial, target
		r.append(record)
	}
}

func (r *Runner) recordSecret(d *decision, variable, target string) {
	record := r.record(d)
	record.Outcome, record.Secret, record.Target = audit.SecretSent, variable, target
	r.append(record)
}

func (r *Runner) append(record audit.Record) {
	if err := r.log.Append(record); err != nil {
		r.WarnOnce("this is not in the audit log: " + policy.AsError(err).Detail)
	}
}

func (r *Runner) record(d *decision) audit.Record {
	requested := audit.Authority{
		Mode: d.asked.Mode, Network: r.Config.Policy.Network, Backend: d.asked.Backend, Permission: d.asked.Permission, GitWrite: d.askedGitWrite,
	}
	effective := audit.Authority{
		Mode: d.outcome.Mode, Network: d.policy.EffectiveNetwork(), Backend: d.policy.Backend, Permission: d.outcome.Permission, GitWrite: d.policy.GitWrite,
	}
	if d.outcome.Kind != decide.Confined {
		effective.Mode, effective.Network, effective.GitWrite = policy.DangerFullAccess, policy.NetworkAllow, true
	}
	record := audit.Record{
		Surface: r.Surface, Agent: r.agentOf(d.caller), Command: d.subject, Requested: requested, Effective: effective,
		Kind: d.outcome.Kind, AllowedBy: strings.Join(append([]string{r.chosenBy(d.outcome.Kind)}, d.approvals...), "; "),
		Grants: Described(d.policy).Grants(), Redactor: d.redactor(),
	}
	if d.model && r.Surface != audit.SurfaceACP { // under ACP every call is the model's
		record.Surface = audit.SurfaceAgent
	}
	record.Workspace, _ = r.workspace() // its absence may be the fault on record
	return record
}

// Described is p for a reader: with plain paths, and without what Zuno adds to every policy.
func Described(p policy.Policy) policy.Policy {
	p.DropEnv = slices.DeleteFunc(slices.Clone(p.DropEnv), func(name string) bool { return name == providers.BuiltInKeyVariable })
	for _, list := range [...]*[]string{&p.WritableRoots, &p.ReadableRoots, &p.ProtectedPaths, &p.HiddenPaths, &p.AllowedSockets, &p.Devices} {
		*list = slices.Clone(*list)
		for i, path := range *list {
			if filepath.IsAbs(path) {
				(*list)[i] = lookup.Tidy(path)
			}
		}
	}
	return p
}

func (r *Runner) agentOf(from caller) string { return cmp.Or(from.agent, r.Config.Agent) }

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
	origin := r.Config.Origin(key)
	if origin.Source == config.SourceDefault {
		return origin.Source.String()
	}
	return origin.Source.String() + " " + origin.Name
}
