package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/host"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// command is a request on its way to a start.
type command struct {
	*decision
	request Request
	program spelling
	// delegate is the argv to start under a delegated outcome, with the verified
	// path first. If a listed program is no delegate, notDelegated says why.
	delegate     []string
	notDelegated string
	redacted     bool
	profileGit   gitScope
}

// commandPlan is what one resolution makes of a command.
type commandPlan struct {
	plan.Plan
	outcome decide.Outcome
}

func (p commandPlan) withGitGrant() commandPlan {
	if p.outcome.Mode != policy.ReadOnly {
		p.Plan = p.WithGitWrite()
	}
	return p
}

// newCommand returns a command even with an error, for the record of the denial.
func (r *Runner) newCommand(request Request) (c *command, err error) {
	c = &command{request: request, program: request.Program.spell()}
	c.decision, err = r.newDecision(request.caller(), c.program.logged, r.redactorFor(&request))
	if !request.service {
		c.profileGit = r.profileGitScope(c.caller)
	}
	if c.askedGitWrite = request.GitWrite || c.profileGit == everyCommand; err == nil && !request.service {
		r.offerDelegate(c)
	}
	return c, err
}

// environment is a request's whole environment, not yet scrubbed.
func (r *Runner) environment(request *Request) []string {
	if request.Environ != nil {
		return slices.Concat(request.Environ, request.Env, r.Config.Exports)
	}
	return append(append(os.Environ(), request.Env...), r.Config.Exports...)
}

func (r *Runner) dir(c *command) string {
	if c.request.Dir != "" {
		return c.request.Dir
	}
	return r.startingDir()
}

// plan works c out under its current outcome.
func (r *Runner) plan(c *command) (commandPlan, error) {
	if c.request.service && c.policy.Draft != "" {
		return commandPlan{}, policy.Errorf(policy.UnsupportedPolicy, "a server needs a sandbox of its own, and a draft can be in only one").Hint("leave the server out, or drop --draft")
	} else if c.request.service {
		c.policy = servicePolicy(c.policy, c.request.Env)
	}
	planned, err := r.planner.Plan(c.policy, plan.Command{Args: c.program.args, Dir: r.dir(c), Env: r.environment(&c.request)})
	return commandPlan{planned, c.outcome}, err
}

// Pending is a command that has passed the gates, and whose sandbox may still be
// starting. Call Ready, once.
type Pending struct {
	runner  *Runner
	command *command
	sandbox *box.Pending
	// amend changes the result once the command has ended.
	amend []func(*box.Result)
}

// Prepared is a command that may start.
type Prepared struct {
	*box.Prepared
	Outcome decide.Outcome

	command *command
}

// Redacted reports, once the command has ended, whether a credential in its output was replaced.
func (p Prepared) Redacted() bool { return p.command.redacted }

// Prepare is [Runner.Begin] and [Pending.Ready], for a caller with nothing to do between them.
func (r *Runner) Prepare(ctx context.Context, request Request) (Prepared, error) {
	pending, err := r.Begin(ctx, request)
	if err != nil {
		return Prepared{}, err
	}
	return pending.Ready(ctx)
}

// Begin takes a request through the gates, and starts to build its sandbox.
func (r *Runner) Begin(ctx context.Context, request Request) (*Pending, error) {
	r, fault := r.Current()
	c, err := r.newCommand(request)
	err = cmp.Or(fault, err)
	if c.notDelegated != "" {
		r.WarnOnce(c.notDelegated)
	}
	p := &Pending{runner: r, command: c}
	if err == nil {
		err = r.resolve(c.decision, func() error { return p.begin(ctx) })
	}
	if err != nil {
		r.recordDenial(c.decision, policy.AsError(err), "")
		return nil, err
	}
	// These are slow the first time, so they overlap the sandbox's start.
	c.redactor()
	if r.keepRefusals(); r.Reuse == OneShot {
		_ = r.log.Open() // the append tries again, and reports the fault
	}
	return p, nil
}

// planAndAdmit returns the plan that the gates let run, which the audit record
// then describes. explainGit is as in admit.
func (r *Runner) planAndAdmit(ctx context.Context, c *command) (planned commandPlan, explainGit func(*box.Result), err error) {
	if planned, err = r.plan(c); err != nil {
		return planned, nil, err
	}
	if planned, explainGit, err = r.admit(ctx, c, planned); err != nil {
		return planned, nil, err
	}
	if c.waited {
		if err := r.checkCurrent(); err != nil {
			return planned, nil, err
		}
	}
	if c.policy = planned.Policy(); planned.outcome.Kind == decide.Delegated {
		planned.Plan = planned.WithArgs(c.delegate)
		c.subject = planned.Args()
	}
	return planned, explainGit, nil
}

// begin takes the command as far as a launch, under its current outcome.
func (p *Pending) begin(ctx context.Context) error {
	planned, explainGit, err := p.runner.planAndAdmit(ctx, p.command)
	if err != nil {
		return err
	}
	options, flush := p.runner.launchOptions(p.command)
	domains := p.runner.newDomainGate(ctx, p.command)
	options.Reconsider, options.SetUp = domains.reconsider, p.runner.Config.Profile.SetUp
	p.amend = []func(*box.Result){domains.close, explainGit, p.runner.pool.report, flush, func(result *box.Result) { p.runner.keepRefusals(result.Denials...) }}
	p.sandbox, err = p.runner.launch(p.command, planned, options)
	return err
}

// Ready waits for the sandbox, and writes the audit record. If the sandbox cannot
// be built and a fallback is allowed, the command goes through the gates again.
func (p *Pending) Ready(ctx context.Context) (Prepared, error) {
	r, c := p.runner, p.command
	prepared, err := p.sandbox.Ready()
	if err != nil && c.outcome.Kind == decide.Confined {
		err = r.resolveAfter(policy.AsError(err), c.decision, func() (err error) {
			if err = p.begin(ctx); err == nil {
				prepared, err = p.sandbox.Ready()
			}
			return err
		})
	}
	if err == nil {
		if err = r.recordStart(c.decision); err != nil {
			prepared.Discard()
		}
	}
	if err != nil {
		r.recordDenial(c.decision, policy.AsError(err), "")
		return Prepared{}, err
	}
	prepared.After(r.explainScrubbing(c))
	for _, amend := range p.amend {
		prepared.After(amend)
	}
	r.announce(c.outcome)
	return Prepared{prepared, c.outcome, c}, nil
}

// launchOptions adds redaction and the logging of refusals to a request's options.
// flush writes what the redactor held back.
func (r *Runner) launchOptions(c *command) (options box.Options, flush func(*box.Result)) {
	options, flush = c.request.Options, func(*box.Result) {}
	switch {
	case c.request.service: // its stdout is a protocol, and is redacted once it is parsed
		options.Stdout = nil
		flush = redactOutput(&options, c.redactor(), &c.redacted)
		options.Stdout = c.request.Stdout
	case c.request.Redact || c.client:
		flush = redactOutput(&options, c.redactor(), &c.redacted)
	}
	if c.outcome.Kind == decide.Delegated {
		options.ExtraFiles = nil // they were for a shell
	} else if c.program.script != "" {
		options.Written = c.program.logged
	}
	options.ExplainFailure = c.client
	options.OnDenial = func(denial policy.Denial) {
		r.recordDenial(c.decision, policy.Errorf(policy.PermissionDenied, "%s", denial), denial.Target)
		r.keepRefusals(denial) // an agent may run for hours
		if c.request.OnDenial != nil {
			c.request.OnDenial(denial)
		}
	}
	options.OnSecret = func(variable, target string) { r.recordSecret(c.decision, variable, target) }
	return options, flush
}

// launch gives a plan a fresh sandbox or a warm one.
func (r *Runner) launch(c *command, planned commandPlan, options box.Options) (*box.Pending, error) {
	if planned.outcome.Kind != decide.Confined {
		if err := errors.Join(host.Nested(), secret.Conceal()); err != nil {
			return nil, err
		}
	}
	shared := planned.Policy()
	if r.Reuse == OneShot || c.request.service {
		return box.Begin(planned.Plan, options)
	}
	// A Git grant that the other commands lack gets a sandbox of its own.
	if shared.GitWrite = shared.GitWrite && shared.Confined(); shared.GitWrite && c.profileGit != everyCommand {
		return box.Begin(planned.WithoutPublishing(), options)
	}
	// In a sandbox that has the terminal any command can open it, so no client's runs there.
	key := poolKey{agent: r.agentOf(c.caller), policy: shared, onTerminal: r.Reuse == WarmOnTerminal && !c.client}
	if r.pool.stretch(key); shared.Draft != "" {
		r.pool.leaveDraft(func(other poolKey) bool { return !other.is(key) })
	}
	r.pool.using.RLock()
	defer r.pool.using.RUnlock()
	warm, err := r.pool.get(key)
	if err != nil {
		return nil, err
	}
	return warm.Begin(planned.Plan, options)
}

// Try finds out how an agent's commands would run, and runs none. With a refusal
// it still returns the outcome, which says whether a person may overrule it.
func (r *Runner) Try(agent string) (decide.Outcome, error) {
	r, fault := r.Current()
	d, err := r.newDecision(caller{agent: agent}, nil, r.redactor)
	if err = cmp.Or(fault, err); err != nil {
		return d.outcome, err
	}
	c := &command{decision: d, program: Argv{Shell()}.spell(), profileGit: r.profileGitScope(d.caller)}
	if err = r.resolve(d, func() error { return r.buildAndDiscard(c) }); err == nil {
		r.announce(d.outcome)
	}
	return d.outcome, err
}

func (r *Runner) buildAndDiscard(c *command) error {
	planned, err := r.plan(c)
	if err != nil {
		return err
	}
	if c.profileGit == everyCommand {
		planned = planned.withGitGrant()
	}
	pending, err := r.launch(c, planned, box.Options{})
	if err != nil {
		return err
	}
	prepared, err := pending.Ready()
	if err == nil {
		prepared.Discard()
	}
	return err
}
