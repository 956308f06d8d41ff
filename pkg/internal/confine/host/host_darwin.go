package host

import (
	"os"

	"zuno/pkg/internal/confine/seatbelt"
	"zuno/pkg/internal/confine/trust"
	"zuno/pkg/policy"
)

// Inspect checks that sandbox-exec can be trusted. It returns what it saw even
// of one that fails.
func Inspect() (*trust.Launcher, error) { return seatbelt.Inspect() }

// Discover builds a minimal sandbox to learn whether this host can, and names
// the launcher. A launch does this only after a failure.
func Discover(policy.Network) (version string, err error) { return "sandbox-exec", seatbelt.Discover() }

// Describe lists what Seatbelt gives.
func Describe() Capabilities {
	return Capabilities{
		Enforced: []string{
			"file_system", "network", "host_unix_sockets", "signal_isolation", "host_fifos", "late_credentials", "late_mounts",
			"late_mount_truncation", "cross_directory_rename", "direct_stdin_file", "own_group_signals", "keychain",
		},
		NotEnforced: []Gap{
			{"tested_backend", "the macOS backend has not been run on a Mac by its authors; `make test` checks it"},
			{"system_calls", "there is no system call filter beyond Seatbelt's own operations"},
			{"process_tree", "a daemon that forks twice and starts a session at once may outlive its command, still confined"},
			{"private_tmp", "/tmp is closed and TMPDIR names a private directory; the user's own under /var/folders stays readable"},
			{"private_loopback", "--network loopback and ports are refused; with allowed domains, a command cannot listen"},
			{"own_unix_sockets", "the host's Unix sockets are kept away by refusing all but connected pairs and listed ones"},
			{"unix_datagrams", "the same holds for datagram sockets"},
			{"private_ipc", "POSIX semaphores are shared with the host, and shared memory is refused"},
			{"empty_hidden_paths", "a hidden path gives an error, instead of looking empty"},
			{"warm_signals", "a command cannot signal what an earlier one left running"},
			{"concealed_environment", "a command without a sandbox can read Zuno's own environment"},
			{"memory_limit", "--memory is refused"},
			{"process_limit", "--pids is refused"},
			{"native_process_limit", "--pids is refused without a sandbox too"},
		},
	}
}

// Nested is an error inside a Zuno sandbox, and otherwise nil. The variable alone
// is not believed.
func Nested() error {
	if os.Getenv(policy.ActiveVariable) == "" || !seatbelt.Inside() {
		return nil
	}
	return policy.Errorf(policy.UnsupportedPolicy, "this is already inside a Zuno sandbox, and Seatbelt cannot nest").
		Hint("run the command directly: the outer sandbox confines it")
}
