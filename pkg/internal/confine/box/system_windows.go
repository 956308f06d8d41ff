package box

import (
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

func armTripwires(policy.Policy, *layout.Layout) func(*Result) { return func(*Result) {} }
func isInFront(*os.File) bool                                  { return false }
func hasLandlock() bool                                        { return false }
func exposedAsInput(*os.File, *layout.Layout) bool             { return false }
