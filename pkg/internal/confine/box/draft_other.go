//go:build !linux

package box

import (
	"os"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

// mountedDraft is always nil, since a policy with a draft is refused here.
type mountedDraft struct{}

func (in *instance) finishLaunch() (client.Supervisor, error) { return in.launcher.Finish() }
func (*mountedDraft) begin() (end func() error, err error)    { return func() error { return nil }, nil }
func (*mountedDraft) close(endProcesses func())               { endProcesses() }

// InDraft refuses.
func InDraft(policy.Policy, *draft.Place, bool, func(top *os.File) error) error {
	return draft.Unsupported()
}

func (*instance) mountEarly() {}
