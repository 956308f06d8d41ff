package box

import (
	"os"

	"zuno/pkg/internal/confine/host"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/seatbelt"
	"zuno/pkg/internal/confine/tripwire"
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

// armTripwires returns the check to make after a command.
func armTripwires(p policy.Policy, l *layout.Layout) func(*Result) {
	check := tripwire.Set(l)
	return func(result *Result) {
		if p.Confined() {
			result.Warnings = append(result.Warnings, check()...)
		}
	}
}

func hasLandlock() bool { return false }

// exposedAsInput is false: /dev/stdin only duplicates the descriptor here.
func exposedAsInput(*os.File, *layout.Layout) bool { return false }

// ioctlUnread is FIONREAD, which x/sys lacks.
const ioctlUnread = 0x4004667f
