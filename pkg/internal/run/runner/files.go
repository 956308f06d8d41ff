package runner

import (
	"context"

	"zuno/pkg/internal/run/gate"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// FileRequest is a client's wish to read or change a file.
type FileRequest struct {
	// Tool names the operation for a person and the log.
	Tool   string
	Access gate.FileAccess
	// Path is absolute, or counts from the workspace.
	Path         string
	Agent        string
	Conversation *Conversation
	// Model is as in [Request].
	Model bool
}

// File takes a request through the policy, the gates and the audit log, as
// [Runner.Prepare] does a command.
func (r *Runner) File(ctx context.Context, wish FileRequest) (file sandbox.File, err error) {
	request := Request{Command: sandbox.Command{Args: []string{wish.Tool, wish.Path}}, Agent: wish.Agent, Client: true, Model: wish.Model, Conversation: wish.Conversation}
	err = r.decide(request, func(a *attempt) error {
		file, err = r.admitFile(ctx, a, wish)
		return err
	})
	if err != nil {
		return sandbox.File{}, err
	}
	return file, nil
}

// decide records what admit says of a request that starts no command.
func (r *Runner) decide(request Request, admit func(*attempt) error) error {
	a, _, err := r.resolve(request, func(a *attempt) (*sandbox.PreparedCommand, error) { return nil, admit(a) })
	if err == nil {
		err = r.recordStart(a)
	}
	if err != nil {
		r.recordDenial(a, policy.AsError(err), "")
	}
	return err
}

func (r *Runner) admitFile(ctx context.Context, a *attempt, wish FileRequest) (sandbox.File, error) {
	find := func() (sandbox.File, error) {
		view, err := sandbox.Look(a.policy)
		if err != nil {
			return sandbox.File{}, err
		}
		file, err := view.File(a.Args[1])
		if err == nil && wish.Access == gate.FileEdit {
			err = file.CheckWritable()
		}
		return file, err
	}
	file, err := find()
	if err != nil {
		return file, err
	}
	a.Args[1] = file.Path()
	situation, err := r.situation(a)
	if err != nil {
		return file, err
	}
	verdict, err := gate.JudgeFile(wish.Access, file.Path(), situation)
	if err == nil {
		err = a.approve(ctx, verdict)
	}
	if err != nil || len(verdict.Questions) == 0 {
		return file, err
	}
	// A person took time to answer, in which something may have become protected.
	again, err := find()
	if err == nil && again.Path() != file.Path() {
		err = policy.Errorf(policy.PermissionDenied, "%s became a link while approval was sought", file.Path()).Hint("try again")
	}
	return again, err
}

// Redact removes credentials from text that is bound for a model or a client.
func (r *Runner) Redact(text string) string { return r.redactor().String(text) }
