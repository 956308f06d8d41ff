// Package runner takes a request from any of Zuno's surfaces to a command that
// is ready to start: it resolves the policy, applies the gates, builds the
// sandbox and writes the audit record. Every surface goes through
// [Runner.Prepare], so none of these can differ among them.
package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// Options say where a Runner's requests come from.
type Options struct {
	Surface audit.Surface
	// With any but OneShot, the caller must call Close.
	Warmth Warmth
	// Auto answers the questions that rules ask.
	Auto bool
	// Warn is given each warning once.
	Warn func(string)
}

// Runner prepares commands under one configuration. It is safe for concurrent use.
type Runner struct {
	Options
	Config *config.Config

	goos string
	log  audit.Log
	pool pool
	// redactor is for commands that have this process's environment.
	redactor func() *redact.Redactor

	mu      sync.Mutex
	warned  []string
	origins map[string]config.Origin
	// unavailable is why this host cannot confine, once a fallback has been taken.
	unavailable *policy.Error
}

// New returns a Runner for these settings.
func New(settings *config.Config, options Options) *Runner {
	r := &Runner{Options: options, Config: settings, goos: runtime.GOOS, origins: map[string]config.Origin{}, log: audit.Log{Dir: paths.StateDir()}}
	r.redactor = sync.OnceValue(func() *redact.Redactor { return newRedactor(os.Environ(), r.Config) })
	r.makeStateDir()
	return r
}

// Request is a command for an agent to run.
type Request struct {
	// Command's Env holds only what differs from this process's environment.
	sandbox.Command
	// Script, if set, is the shell script that Args runs and nothing more. It is
	// what the gates judge and the log shows.
	Script string
	// Agent is the contract to run under. If empty, it is the configured one.
	Agent string
	// Client means that a model or an API client wrote the command.
	Client bool
	// Model means that the client is Zuno's own agent.
	Model bool
	// GitWrite grants this command write access to Git's metadata.
	GitWrite bool
	// Redact removes credentials from the output. For a client it is always on.
	Redact bool
	// Conversation is who to ask for approval, or nil.
	Conversation *Conversation

	// service is set by [Runner.PrepareService].
	service bool
	// delegable means that Args name a program, which needs none of the request's variables.
	delegable bool
}

// Prepared is a command that may start.
type Prepared struct {
	*sandbox.PreparedCommand
	Outcome decide.Outcome
}

// attempt is a request on its way through one resolution.
type attempt struct {
	Request
	asked     decide.Request
	outcome   decide.Outcome
	policy    policy.Policy
	workspace string
	redactor  func() *redact.Redactor
	// overrides are the request's own variables. Env has this process's too.
	overrides []string
	// approvals say who allowed what the gates asked about.
	approvals []string
	// delegateArgs start in place of Args, with the verified path first.
	delegateArgs []string
	// notDelegated says why a listed program is no delegate.
	notDelegated string
}

// Prepare takes a request as far as it can go without running. With a refusal it
// still returns the outcome, which says whether a person may overrule it.
func (r *Runner) Prepare(ctx context.Context, request Request) (Prepared, error) {
	request.delegable = !request.service
	a, command, err := r.resolve(request, func(a *attempt) (*sandbox.PreparedCommand, error) { return r.prepare(ctx, a) })
	if a.notDelegated != "" {
		r.WarnOnce(a.notDelegated)
	}
	if err == nil {
		if err = r.recordStart(a); err != nil {
			command.Discard()
		}
	}
	if err != nil {
		r.recordDenial(a, policy.AsError(err), "")
		return Prepared{Outcome: a.outcome}, err
	}
	r.announce(a.outcome)
	return Prepared{command, a.outcome}, nil
}

func (r *Runner) prepare(ctx context.Context, a *attempt) (*sandbox.PreparedCommand, error) {
	explainGit, err := r.admit(ctx, a)
	if err != nil {
		return nil, err
	}
	c, after := a.Command, []func(*sandbox.Result){explainGit}
	if a.outcome.Kind == decide.Delegated {
		c.Args, c.ExtraFiles = a.delegateArgs, nil // they were for a shell
	}
	if a.service {
		c.Stdout = nil // which is kept from the redactor
		after = append(after, redactOutput(&c, a.redactor()))
		c.Stdout = a.Stdout
	} else if a.Redact || a.Client {
		after = append(after, redactOutput(&c, a.redactor()))
	}
	c.Explain = c.Explain || a.Client
	c.OnDenial = func(denial policy.Denial) {
		r.recordDenial(a, policy.Errorf(policy.PermissionDenied, "%s", denial), denial.Target)
		if a.OnDenial != nil {
			a.OnDenial(denial)
		}
	}
	c.Meanwhile = func() {
		if a.Meanwhile != nil {
			a.Meanwhile()
		}
		a.redactor()
		_ = r.log.Open() // the append tries again, and reports the fault
	}
	command, err := r.build(a, c)
	if err != nil {
		return nil, err
	}
	for _, amend := range after {
		command.After(amend)
	}
	return command, nil
}

// Try finds out how an agent's commands would run, and runs none.
func (r *Runner) Try(agent string) (decide.Outcome, error) {
	a, command, err := r.resolve(Request{Agent: agent}, func(a *attempt) (*sandbox.PreparedCommand, error) {
		return r.build(a, sandbox.Command{Args: []string{Shell()}})
	})
	if err == nil {
		command.Discard()
		r.announce(a.outcome)
	}
	return a.outcome, err
}

// resolve calls prepare for the way that the request is to run. If the sandbox
// cannot be built, it resolves the request again with the cause known: a
// fallback is judged afresh, as an unconfined run.
func (r *Runner) resolve(request Request, prepare func(*attempt) (*sandbox.PreparedCommand, error)) (*attempt, *sandbox.PreparedCommand, error) {
	a := &attempt{Request: request, policy: r.Config.Policy, redactor: r.redactor, overrides: request.Env}
	if len(request.Env) > 0 {
		a.redactor = sync.OnceValue(func() *redact.Redactor { return newRedactor(a.Env, r.Config) })
	}
	a.Env = slices.Concat(os.Environ(), request.Env, r.Config.Exports)
	var err error
	if a.asked, err = r.Config.Request(request.Agent); err != nil {
		return a, nil, err
	}
	r.offerDelegate(a)
	host := decide.Host{OS: r.goos, Failure: r.knownFailure()}
	for {
		if a.outcome, err = decide.Resolve(a.asked, host); err != nil {
			return a, nil, err
		}
		if a.policy = a.outcome.Apply(r.Config.Policy); a.service {
			a.policy = servicePolicy(a.policy, request.Env)
		}
		command, err := prepare(a)
		if a.outcome.Kind == decide.UnavailableFallback {
			r.mu.Lock()
			r.unavailable = host.Failure
			r.mu.Unlock()
		}
		if err == nil || a.outcome.Kind != decide.Confined {
			return a, command, err
		}
		host.Failure = policy.AsError(err)
	}
}

func (r *Runner) build(a *attempt, c sandbox.Command) (*sandbox.PreparedCommand, error) {
	if a.outcome.Kind != decide.Confined {
		if err := errors.Join(sandbox.Nested(), secret.Conceal()); err != nil {
			return nil, err
		}
	}
	// A Git grant is for one command, so it gets a sandbox of its own.
	if r.Warmth == OneShot || a.service || (a.policy.GitWrite && a.policy.Confined()) {
		return sandbox.Prepare(a.policy, c)
	}
	shared := a.policy
	shared.GitWrite = false
	warmth := r.Warmth
	if a.Client { // in a sandbox that has the terminal, any command can open it
		warmth = Warm
	}
	warm, err := r.pool.get(cmp.Or(a.Agent, r.Config.Agent), shared, warmth)
	if err != nil {
		return nil, err
	}
	return warm.Prepare(c)
}

func (r *Runner) knownFailure() *policy.Error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unavailable
}

func (r *Runner) announce(outcome decide.Outcome) {
	r.WarnOnce(slices.Concat(r.Config.Warnings, outcome.Warnings)...)
}

// WarnOnce passes on the warnings that have not been given yet.
func (r *Runner) WarnOnce(warnings ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(r.warned, warning) {
			r.warned = append(r.warned, warning)
			r.Warn(warning)
		}
	}
}
