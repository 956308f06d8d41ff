package sandbox

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/tripwire"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/cgroup"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/seccomp"
	"zuno/pkg/policy"
)

// Inspect checks the platform, and that its launcher can be trusted. It returns
// what it saw even of a launcher that fails.
func Inspect() (*Launcher, error) { return bwrap.Inspect() }

// Discover builds a minimal sandbox to learn whether this host can, and returns
// the launcher's version. [Prepare] does this only after a failure.
func Discover(network policy.Network) (version string, err error) { return bwrap.Discover(network) }

// HostCapabilities describes the running kernel.
func HostCapabilities() Capabilities {
	abi := landlock.Current()
	capabilities := Capabilities{LandlockABI: int(abi), NotEnforced: []Gap{}}
	if !seccomp.Supported() {
		capabilities.Enforced = []string{} // there is no sandbox on this architecture
		return capabilities
	}
	noMemory, noPIDs := cgroup.Check(cgroup.Memory), cgroup.Check(cgroup.PIDs)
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
		{abi >= landlock.UnixSockets, Gap{"own_unix_sockets", "before Landlock ABI 9, the host's Unix sockets are kept away by refusing all but connected pairs"}},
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

func begin(p policy.Policy, options client.Options) (pendingSupervisor, error) {
	options.Limits = p.Limits
	if !p.Confined() {
		return beginUnconfined(options)
	}
	if err := Nested(); err != nil {
		return nil, err
	}
	return bwrap.Begin(p.EffectiveNetwork(), options)
}

// arm returns the check to make after a command.
func arm(p policy.Policy, l *layout.Layout) func(*Result) {
	if !p.Confined() {
		return func(*Result) {}
	}
	check, checkGitConfig := tripwire.Set(l), watchGitConfig(l.Git)
	return func(result *Result) {
		result.Warnings = append(result.Warnings, check()...)
		result.Denials = append(result.Denials, checkGitConfig()...)
	}
}

func hasLandlock() bool { return landlock.Current() > 0 }

// exposedAsInput reports whether a command could change a read-only file
// through /dev/stdin, which leads to the host's own mount of it.
func exposedAsInput(file *os.File, l *layout.Layout) bool {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return false
	}
	path, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(file.Fd())))
	return err != nil || l.IsGuarded(path) || (!l.IsWritable(path) && landlock.Current() < landlock.Truncate)
}

const ioctlUnread = unix.TIOCINQ
