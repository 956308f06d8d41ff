package box

import (
	"errors"
	"os"

	"zuno/pkg/internal/confine/host"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

func startLauncher(p policy.Policy, options client.Options) (launcher, error) {
	if p.Confined() {
		return nil, host.Unsupported()
	}
	options.Limits = p.Limits
	return startGuard(options)
}

// Only a confined command needs these.

func watchGitConfig(policy.Policy, *layout.GitGrant) func() []string {
	return func() []string { return nil }
}

func isInFront(*os.File) bool                      { return false }
func hasLandlock() bool                            { return false }
func exposedAsInput(*os.File, *layout.Layout) bool { return false }

// isInheritedPipe finds none: there is no /dev/fd.
func isInheritedPipe(int) bool { return false }

func canReopen(*os.File, bool, *layout.Layout) bool { return false }
func duplicate(int) (*os.File, error)               { return nil, errors.ErrUnsupported }
