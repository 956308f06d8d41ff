package host

import (
	"zuno/pkg/internal/confine/trust"
	"zuno/pkg/policy"
)

// Unsupported is why nothing can be confined here.
func Unsupported() error {
	return policy.Errorf(policy.UnsupportedPlatform, "Zuno has no sandbox for Windows").
		Hint("to confine commands, run Zuno in WSL2 or a Linux virtual machine")
}

// Inspect fails: Windows has no launcher.
func Inspect() (*trust.Launcher, error) { return nil, Unsupported() }

// Discover fails: Windows has no sandbox.
func Discover(policy.Network) (version string, err error) { return "", Unsupported() }

// Describe lists what a Job Object gives, and the boundaries that are missing.
func Describe() Capabilities {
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
