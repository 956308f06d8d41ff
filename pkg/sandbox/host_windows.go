package sandbox

import (
	"os"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

func unsupported() error {
	return policy.Errorf(policy.UnsupportedPlatform, "Zuno has no sandbox for Windows").
		Hint("to confine commands, run Zuno in WSL2 or a Linux virtual machine")
}

// Inspect fails: Windows has no launcher.
func Inspect() (*Launcher, error) { return nil, unsupported() }

// Discover fails: Windows has no sandbox.
func Discover(policy.Network) (version string, err error) { return "", unsupported() }

// HostCapabilities lists what a Job Object gives, and the boundaries that are missing.
func HostCapabilities() Capabilities {
	return Capabilities{
		Enforced: []string{"memory_limit", "process_limit", "native_process_limit"},
		NotEnforced: []Gap{
			{"file_system", "a command can read and write all that its user can"},
			{"network", "a command has the host's network"},
			{"system_calls", "no system call is filtered"},
			{"host_unix_sockets", "a command can reach the host's sockets and named pipes"},
			{"signal_isolation", "a command can open and end its user's other processes"},
		},
	}
}

// Nested is nil: there is no sandbox to be inside.
func Nested() error { return nil }

func begin(p policy.Policy, options client.Options) (pendingSupervisor, error) {
	if p.Confined() {
		return nil, unsupported()
	}
	options.Limits = p.Limits
	return beginUnconfined(options)
}

// Only a confined command needs these.

func arm(policy.Policy, *layout.Layout) func(*Result) { return func(*Result) {} }
func isInFront(*os.File) bool                         { return false }
func hasLandlock() bool                               { return false }
func exposedAsInput(*os.File, *layout.Layout) bool    { return false }
