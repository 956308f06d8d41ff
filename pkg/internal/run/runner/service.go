package runner

import (
	"context"
	"os"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// Service is a program that serves a model's tool calls on its stdin and stdout.
type Service struct {
	Prepared
	// Redactor also knows the service's own secrets. What comes from its stdout
	// has yet to pass through it.
	Redactor *redact.Redactor

	runner  *Runner
	request Request
}

// PrepareService is [Runner.Prepare] for a [Service]. The request's variables
// reach it even if they look secret, so it gets a sandbox of its own, where no
// other command can read them. Zuno's own secrets never do, under any name.
func (r *Runner) PrepareService(ctx context.Context, request Request) (*Service, error) {
	r, _ = r.Current() // Prepare reports the fault
	request.Client, request.service = true, true
	request.Env = slices.DeleteFunc(slices.Clone(request.Env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		own := r.isOwnSecret(name, value)
		if own {
			r.WarnOnce("no server is given " + name + ", which is Zuno's own secret or a provider's key")
		}
		return own
	})
	prepared, err := r.Prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	return &Service{prepared, r.redactorFor(&request)(), r, request}, nil
}

func (r *Runner) isOwnSecret(name, value string) bool {
	widest := policy.Policy{Mode: policy.DangerFullAccess, DropEnv: r.Config.Policy.DropEnv, Secrets: r.Config.Policy.Secrets}
	_, keys := secret.Scrub(os.Environ(), widest)
	return secret.Withheld(name, value, widest) ||
		slices.ContainsFunc(append(keys, r.Config.Secrets...), func(key string) bool { return len(key) >= redact.MinValue && strings.Contains(value, key) })
}

// servicePolicy lets the given variables through. The host's ports are left to
// the sandbox that commands run in, since only one can listen on each.
func servicePolicy(p policy.Policy, given []string) policy.Policy {
	p = plan.WithoutPublishing(p)
	p.PassEnv = slices.Clone(p.PassEnv)
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, entry := range given {
		name, _, _ := strings.Cut(entry, "=")
		p.PassEnv = append(p.PassEnv, literal.Replace(name))
	}
	return p
}

// Outdated reports whether the sandbox that s runs in was built under other settings.
func (s *Service) Outdated() bool {
	now, _ := s.runner.Current() // Admit reports the fault
	return s.runner.changedFor(s.runner.agentOf(s.request.caller()), now.Config)
}

// Admit takes a call of one of the service's tools through the gates and the
// audit log.
func (s *Service) Admit(ctx context.Context, server, tool, arguments string) error {
	// It is redacted before it is quoted, which would hide a secret's label.
	subject := []string{"mcp", server, tool, s.Redactor.String(arguments)}
	return s.runner.decideCall(s.request.caller(), subject, func() *redact.Redactor { return s.Redactor }, func(_ *Runner, d *decision) error {
		d.policy = servicePolicy(d.policy, s.request.Env)
		verdict, err := gate.JudgeTool("mcp "+shellparse.Quote(server)+" "+shellparse.Quote(tool), gate.Situation{Outcome: d.outcome})
		if err != nil {
			return err
		}
		return d.approve(ctx, shellparse.Join(subject), verdict)
	})
}
