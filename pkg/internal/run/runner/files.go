package runner

import (
	"context"

	"zuno/pkg/internal/confine/view"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// FileRequest is a client's call to read or change a file.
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
func (r *Runner) File(ctx context.Context, request FileRequest) (file view.File, err error) {
	from := caller{agent: request.Agent, client: true, model: request.Model, conversation: request.Conversation}
	err = r.decideCall(from, []string{request.Tool, request.Path}, r.latestRedactor, func(r *Runner, d *decision) error {
		file, err = r.admitFile(ctx, d, request)
		return err
	})
	if err != nil {
		return view.File{}, err
	}
	return file, nil
}

func (r *Runner) admitFile(ctx context.Context, d *decision, request FileRequest) (view.File, error) {
	file, workspace, err := r.findFile(d.policy, request.Path, request.Access)
	if err != nil {
		return file, err
	}
	if d.policy.Draft != "" && request.Access == gate.FileEdit {
		r.pool.leaveDraft(func(key poolKey) bool { return key.policy.Mode == policy.ReadOnly })
	}
	d.subject = []string{request.Tool, file.Path()}
	situation, err := r.situation(d)
	if err != nil {
		return file, err
	}
	situation.Workspace = workspace // with no links, like the file's path that rules are matched against
	verdict, err := gate.JudgeFile(request.Access, file.Path(), situation)
	if err == nil {
		err = d.approve(ctx, shellparse.Join(d.subject), verdict)
	}
	if err != nil || len(verdict.Questions) == 0 {
		return file, err
	}
	// A person took time to answer, in which something may have become protected.
	again, _, err := r.findFile(d.policy, file.Path(), request.Access)
	if err == nil && again.Path() != file.Path() {
		err = policy.Errorf(policy.PermissionDenied, "%s became a link while approval was sought", file.Path()).Hint("try again")
	}
	return again, err
}

// findFile follows a path, and checks that p allows the access.
func (r *Runner) findFile(p policy.Policy, path string, access gate.FileAccess) (file view.File, workspace string, err error) {
	files, err := r.views.Look(p)
	if err != nil {
		return file, "", err
	}
	if file, err = files.File(path); err == nil && access == gate.FileEdit {
		err = file.CheckWritable()
	}
	return file, files.Workspace(), err
}
