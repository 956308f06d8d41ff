package prompt

import (
	"context"
	"strings"

	"zuno/pkg/internal/cli/drafts"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/policy"
)

func (s *session) diff(operand string) error { return s.onDraft(operand, drafts.Diff) }

func (s *session) apply(operand string) error {
	return s.onDraft(operand, func(request drafts.Request) (int, error) {
		// Applying ends the sandbox's processes, which a slip of the finger should not.
		if done, err := drafts.ApplyNothing(request); done || err != nil {
			return 0, err
		}
		s.runner.LeaveDraft()
		defer s.runner.Try(s.agent) //nolint:errcheck // it makes the draft anew, or the next command reports why not
		// TERM and HUP wait, so that the workspace is not left half changed, nor a failure untold.
		s.series.Do(func(context.Context) {
			var err error
			if s.exitCode, err = drafts.Apply(request); err != nil {
				s.fail(err)
			}
		})
		return s.exitCode, nil
	})
}

func (s *session) onDraft(operand string, act func(drafts.Request) (int, error)) (err error) {
	request := drafts.Request{Policy: s.runner.Settings().Policy, Surface: audit.SurfacePrompt, Dir: s.dir}
	if request.Policy.Workspace = s.workspace; request.Policy.Draft == "" {
		return policy.Errorf(policy.UsageError, "this prompt works on the real files").Hint("start it with a draft: zuno --draft NAME")
	}
	for word := range strings.FieldsSeq(operand) {
		switch word {
		case "--":
		case "--stat":
			request.Stat = true
		case "--force":
			request.Force = true
		default:
			request.Paths = append(request.Paths, word)
		}
	}
	s.exitCode, err = act(request)
	return err
}
