package pid1

import (
	"cmp"
	"slices"

	"zuno/pkg/internal/proc/broker"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/seccomp"
	"zuno/pkg/policy"
)

// filter installs the system call filter, and returns the broker that must answer
// it, or nil if there can be none.
func filter(setup *wire.Setup, tagKey uintptr) (*broker.Broker, error) {
	abi := landlock.ABI(setup.LandlockABI)
	rules := seccomp.Rules{Network: setup.Network, Ptrace: setup.Ptrace, NoGroupSignals: abi < landlock.Scopes && setup.SharedGroup, TagKey: tagKey}
	rules.HoldRenames = setup.Draft
	var obstacle error
	if abi < landlock.UnixSockets {
		rules.UnixSockets = seccomp.ByListener
		if obstacle = broker.CheckReach(); obstacle != nil {
			rules.UnixSockets = seccomp.PairsOnly
		}
	}
	listener, err := seccomp.Install(rules)
	if err != nil {
		return nil, policy.Errorf(policy.SeccompFailed, "cannot install the system call filter: %v", err).
			Hint("use a kernel with CONFIG_SECCOMP_FILTER, and a container profile that allows seccomp(2)")
	}
	if listener == seccomp.NoListener && abi < landlock.UnixSockets {
		obstacle = cmp.Or(obstacle, broker.ErrNoListener)
	}
	if obstacle != nil && slices.ContainsFunc(setup.Mounts, func(m wire.Mount) bool { return m.Kind == mount.Socket }) {
		return nil, policy.Errorf(policy.UnsupportedPolicy, "this host cannot allow one Unix socket without allowing them all: %v", obstacle).
			Hint("use Linux 7.1 or later with Landlock, or reach the server over TCP with --host-port")
	}
	if listener == seccomp.NoListener {
		return nil, nil
	}
	return broker.New(listener, rules, setup.Mounts), nil
}
