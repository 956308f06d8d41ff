package host

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/confine/trust"
	"zuno/pkg/internal/proc/broker"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/cgroup"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/seccomp"
	"zuno/pkg/policy"
)

// Inspect checks the platform, and that its launcher can be trusted. It returns
// what it saw even of a launcher that fails.
func Inspect() (*trust.Launcher, error) { return bwrap.Inspect() }

// Discover builds a minimal sandbox to learn whether this host can, and returns
// the launcher's version. A launch does this only after a failure.
func Discover(network policy.Network) (version string, err error) { return bwrap.Discover(network) }

// Describe lists what the running kernel gives.
func Describe() Capabilities {
	abi := landlock.Current()
	capabilities := Capabilities{LandlockABI: int(abi), NotEnforced: []Gap{}}
	if !seccomp.Supported() {
		capabilities.Enforced = []string{} // there is no sandbox on this architecture
		return capabilities
	}
	noMemory, noPIDs := cgroup.Check(cgroup.Memory), cgroup.Check(cgroup.PIDs)
	var noBroker error
	if abi < landlock.UnixSockets {
		noBroker = broker.Check()
	}
	for _, row := range [...]struct {
		holds bool
		Gap
	}{
		{true, Gap{Name: "file_system"}},
		{true, Gap{Name: "network"}},
		{true, Gap{Name: "system_calls"}},
		{true, Gap{Name: "host_unix_sockets"}},
		{true, Gap{Name: "signal_isolation"}},
		{abi >= landlock.Files, Gap{"host_fifos", "without Landlock, a command can write to a named pipe on the host"}},
		{abi >= landlock.Files, Gap{"late_credentials", "without Landlock, a credential that the host creates or replaces during a run is readable"}},
		{abi >= landlock.Files, Gap{"late_mounts", "without Landlock, a file system that the host mounts during a run is writable"}},
		{abi >= landlock.Truncate, Gap{"late_mount_truncation", "before Landlock ABI 3, files can be emptied on a file system that the host mounts during a run"}},
		{abi != landlock.Files, Gap{"cross_directory_rename", "before Linux 5.19, Landlock fails every rename or link across directories"}},
		{abi >= landlock.Truncate, Gap{"direct_stdin_file", "before Landlock ABI 3, a file on stdin is fed through a pipe, so that it cannot be truncated"}},
		{abi >= landlock.Scopes, Gap{"own_group_signals", "before Landlock ABI 6, `kill 0` is refused on a terminal, where it would reach the caller"}},
		{noBroker == nil, Gap{"own_unix_sockets", fmt.Sprint("the only Unix sockets are connected pairs, and --allow-socket is refused: ", noBroker)}},
		{abi >= landlock.UnixSockets, Gap{"unix_datagrams", "before Landlock ABI 9, Unix datagram sockets are refused, since one could send to the host's"}},
		{noMemory == nil, Gap{"memory_limit", fmt.Sprint("--memory is refused: ", noMemory)}},
		{noPIDs == nil || client.RlimitBindsSandbox(), Gap{"process_limit", fmt.Sprint("--pids is refused: ", noPIDs)}},
		{noPIDs == nil, Gap{"native_process_limit", fmt.Sprint("--pids is refused without a sandbox: ", noPIDs)}},
	} {
		if row.holds {
			capabilities.Enforced = append(capabilities.Enforced, row.Name)
		} else {
			capabilities.NotEnforced = append(capabilities.NotEnforced, row.Gap)
		}
	}
	return capabilities
}

// Nested is an error inside a Zuno sandbox, and otherwise nil.
func Nested() error {
	if restricted, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); restricted != 1 {
		return nil
	}
	if name, _ := os.ReadFile("/proc/1/comm"); string(name) != wire.InitName+"\n" {
		return nil
	}
	return policy.Errorf(policy.UnsupportedPolicy, "this is already inside a Zuno sandbox, which allows no nested one").
		Hint("run the command directly: the outer sandbox confines it")
}
