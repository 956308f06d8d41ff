package box

import (
	"os"

	"zuno/pkg/internal/confine/host"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/seatbelt"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

func startLauncher(p policy.Policy, options client.Options) (launcher, error) {
	if !p.Confined() {
		return startGuard(options)
	}
	if err := host.Nested(); err != nil {
		return nil, err
	}
	return seatbelt.Begin(p, options)
}

func watchGitConfig(policy.Policy, *layout.GitGrant) func() []string {
	return func() []string { return nil }
}

func hasLandlock() bool { return false }

// exposedAsInput is false: /dev/stdin only duplicates the descriptor here.
func exposedAsInput(*os.File, *layout.Layout) bool { return false }

// ioctlUnread is FIONREAD, which x/sys lacks.
const ioctlUnread = 0x4004667f

func canReopen(*os.File, bool, *layout.Layout) bool { return false }
