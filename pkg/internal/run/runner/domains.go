package runner

import (
	"context"
	"slices"
	"sync"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

// mostNoes is how often a person need refuse one command, which could name hosts without end.
const mostNoes = 3

// domainGate judges the domains that a command's sandbox was not built with: by the
// config files as they are now, and then by asking.
type domainGate struct {
	runner  *Runner
	command *command
	// running ends with the command, and so does its question.
	running context.Context
	end     context.CancelFunc

	// asking is held for the length of a question.
	asking sync.Mutex
	noes   int
	// answers holds a bool for each target that was asked about, and recorded each that is in the log.
	answers, recorded sync.Map
}

func (r *Runner) newDomainGate(ctx context.Context, c *command) *domainGate {
	g := &domainGate{runner: r, command: c}
	g.running, g.end = context.WithCancel(ctx)
	return g
}

// close returns once no question is open, so that none competes with what comes next.
func (g *domainGate) close(*box.Result) {
	g.end()
	g.asking.Lock()
	defer g.asking.Unlock()
	g.answers.Clear() // what the command left running has no part in a yes
}

// reconsider is a [proxy.Reconsider].
func (g *domainGate) reconsider(_ context.Context, t domain.Target) (proxy.Rules, bool) {
	now, err := g.runner.follow()
	p := now.Config.Policy
	if err != nil || !p.Proxied() {
		return proxy.Rules{}, false
	}
	rules, err := proxy.NewRules(p)
	denial, refused := rules.Refuses(t.String())
	if err != nil || !refused {
		g.record(t, "a change of settings")
		return rules, err == nil
	}
	// An address tells a person too little, and may be this host's own.
	if denial.Allow.Flag == "" || t.Name == "" || !now.Config.MayAddDomain() || !g.approved(t) {
		return proxy.Rules{}, false
	}
	if after, err := g.runner.follow(); err != nil || after != now {
		return g.reconsider(g.running, t) // it may have been denied meanwhile
	}
	g.record(t, "an approval")
	p.AllowedDomains = append(slices.Clip(p.AllowedDomains), t.String())
	rules, err = proxy.NewRules(p)
	return rules, err == nil
}

func (g *domainGate) approved(t domain.Target) bool {
	c := g.command
	if yes, known := g.answers.Load(t); known || c.conversation == nil {
		return yes == true
	}
	g.asking.Lock()
	defer g.asking.Unlock()
	if yes, known := g.answers.Load(t); known || g.noes == mostNoes || g.running.Err() != nil {
		return yes == true
	}
	question := gate.Question{Text: c.redactor().String("it is connecting to " + t.String() + ", which is not an allowed domain"), Key: "domain " + t.String()}
	err := c.conversation.seekApproval(g.running, Approval{Action: c.redactor().String(c.describe()), Running: true}, []gate.Question{question})
	if g.answers.Store(t, err == nil); err != nil {
		g.noes++
	}
	return err == nil
}

// record logs, once, a host that the record of the command's start does not cover.
func (g *domainGate) record(t domain.Target, allowedBy string) {
	first, _ := proxy.NewRules(g.command.policy) // the sandbox was built with them
	if _, refused := first.Refuses(t.String()); !refused {
		return
	}
	if _, done := g.recorded.LoadOrStore(t, true); !done {
		record := g.runner.record(g.command.decision)
		record.Outcome, record.Target, record.AllowedBy = audit.DomainAllowed, t.String(), allowedBy
		g.runner.append(record)
	}
}

// keepRefusals notes what `zuno allow --last` may offer.
func (r *Runner) keepRefusals(denials ...policy.Denial) {
	if workspace, err := r.workspace(); err == nil {
		r.refused.Keep(workspace, denials)
	}
}
