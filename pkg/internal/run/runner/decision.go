package runner

import (
	"cmp"
	"context"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/policy"
)

// caller is who a request comes from. [Request] documents the fields.
type caller struct {
	agent         string
	client, model bool
	conversation  *Conversation
}

// decision is what has been decided so far about a command, a file call or a tool
// call. It ends as an audit record.
type decision struct {
	caller
	// subject is the argv, or the tool and its operands.
	subject  []string
	redactor func() *redact.Redactor

	asked         decide.Request
	askedGitWrite bool
	outcome       decide.Outcome
	policy        policy.Policy
	// approvals say who allowed what the gates asked about.
	approvals []string
	// waited means that a person was asked.
	waited bool
}

// newDecision returns a decision even with an error, for the record of the denial.
func (r *Runner) newDecision(from caller, subject []string, redactor func() *redact.Redactor) (d *decision, err error) {
	d = &decision{caller: from, subject: subject, redactor: redactor, policy: r.Config.Policy}
	d.asked, err = r.Config.Request(from.agent)
	return d, err
}

// resolve sets d's outcome and policy, and calls proceed. If that fails under a
// confined outcome, it resolves again with the failure known. The result is then
// a refusal, or a fallback that proceed judges afresh as an unconfined run.
func (r *Runner) resolve(d *decision, proceed func() error) error {
	r.mu.Lock()
	known := r.unavailable
	r.mu.Unlock()
	return r.resolveAfter(known, d, proceed)
}

// resolveAfter is resolve for a host that has failed to confine, unless failure is nil.
func (r *Runner) resolveAfter(failure *policy.Error, d *decision, proceed func() error) (err error) {
	if d.outcome, err = decide.Resolve(d.asked, decide.Host{OS: r.goos, Failure: failure}); err != nil {
		return err
	}
	if r.OnlyConfined && d.outcome.Kind != decide.Confined {
		if failure != nil {
			return failure
		}
		return policy.Errorf(policy.InvalidPolicy, "%s would have commands run unconfined, which is no sandbox", r.chosenBy(d.outcome.Kind)).
			Hint("choose a confined mode and backend, or use a plain `zuno run`")
	}
	if d.outcome.Kind == decide.UnavailableFallback {
		r.mu.Lock()
		r.unavailable = failure
		r.mu.Unlock()
	}
	d.policy = d.outcome.Apply(r.Config.Policy)
	if d.policy.Workspace, err = r.workspace(); err == nil {
		err = proceed()
	}
	if err == nil || d.outcome.Kind != decide.Confined {
		return err
	}
	return r.resolveAfter(policy.AsError(err), d, proceed)
}

// decideCall resolves and records a file or tool call, which starts no command.
func (r *Runner) decideCall(from caller, subject []string, redactor func() *redact.Redactor, admit func(*Runner, *decision) error) error {
	r, fault := r.Current()
	d, err := r.newDecision(from, subject, redactor)
	if err = cmp.Or(fault, err); err == nil {
		err = r.resolve(d, func() error { return admit(r, d) })
	}
	if err == nil && d.waited {
		err = r.checkCurrent()
	}
	if err == nil {
		err = r.recordStart(d)
	}
	if err != nil {
		r.recordDenial(d, policy.AsError(err), "")
	}
	return err
}

// approve puts a verdict's questions about an action to the caller's person.
func (d *decision) approve(ctx context.Context, action string, verdict gate.Verdict) error {
	if verdict.AllowedBy != "" {
		d.approvals = append(d.approvals, verdict.AllowedBy)
	}
	if len(verdict.Questions) == 0 {
		return nil
	}
	for i, question := range verdict.Questions {
		verdict.Questions[i].Text = d.redactor().String(question.Text)
	}
	if err := d.conversation.seekApproval(ctx, Approval{Action: d.redactor().String(action)}, verdict.Questions); err != nil {
		return err
	}
	d.approvals, d.waited = append(d.approvals, "an approval"), true
	return nil
}
