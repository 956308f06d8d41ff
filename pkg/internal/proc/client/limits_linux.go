package client

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/cgroup"
	"zuno/pkg/policy"
)

// limits is how a launch's commands are bounded.
type limits struct {
	group *cgroup.Group // nil if none is needed
	// byRlimit leaves the processes to a sandbox's PID 1.
	byRlimit bool
	asked    policy.Limits
	// These count the times that each limit was reached, as last reported.
	memoryBreaches, processBreaches int
}

// ReadyLimits gets this process a cgroup for the limits that need one. Call it
// before the launch starts, which must inherit that cgroup.
func ReadyLimits(asked policy.Limits, confined bool) error {
	var controllers []cgroup.Controller
	if asked.Memory > 0 {
		controllers = append(controllers, cgroup.Memory)
	}
	if asked.PIDs > 0 && (!confined || !RlimitBindsSandbox()) {
		controllers = append(controllers, cgroup.PIDs)
	}
	if controllers == nil {
		return nil
	}
	if err := cgroup.Delegate(controllers...); err != nil {
		return cannotLimit(asked, err)
	}
	return nil
}

// Limit bounds the commands to come, before [Launch.Handshake]. It returns the
// path of their cgroup, if they need one: the default cap alone never does.
func (l *Launch) Limit(asked policy.Limits, confined bool) (cgroupPath string, err error) {
	l.limits = limits{asked: asked, byRlimit: confined && RlimitBindsSandbox()}
	pids := asked.PIDs
	if l.limits.byRlimit {
		pids = 0
	} else if pids == 0 && asked.Memory > 0 && cgroup.Has(cgroup.PIDs) {
		pids = policy.DefaultPIDs
	}
	if asked.Memory == 0 && pids == 0 {
		return "", nil
	}
	if l.limits.group, err = cgroup.Create(asked.Memory, pids); err == nil {
		return l.limits.group.Dir.Name(), nil
	}
	return "", cannotLimit(asked, err)
}

func cannotLimit(asked policy.Limits, err error) error {
	what := "memory limit (--memory)"
	if asked.Memory == 0 {
		what = "process limit (--pids)"
	}
	refusal := policy.Errorf(policy.UnsupportedPolicy, "this host cannot enforce the %s: %v", what, err).
		Hint("drop the limit, or put that right: it takes a cgroup v2 that Zuno may manage, as a systemd login of your own or a service with Delegate=yes gives")
	if asked.Memory == 0 {
		return refusal.Hint("a confined run by a user other than root needs no cgroup for this, on Linux 5.14 or later")
	}
	return refusal
}

// RlimitBindsSandbox reports whether RLIMIT_NPROC counts a sandbox's processes
// and no others. Root is exempt from it, and before Linux 5.14 it counts all of
// a user's.
func RlimitBindsSandbox() bool {
	var system unix.Utsname
	if os.Getuid() == 0 || unix.Uname(&system) != nil {
		return false
	}
	var major, minor int
	_, err := fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return err == nil && cmp.Or(major-5, minor-14) >= 0
}

// warnings names the limits that were run into since the last call.
func (l *limits) warnings() (warnings []string) {
	if l.group == nil {
		return nil
	}
	memory, processes := l.group.Breaches(cgroup.Memory), l.group.Breaches(cgroup.PIDs)
	if memory > l.memoryBreaches && l.asked.Memory > 0 {
		warnings = append(warnings, fmt.Sprintf("the command reached its memory limit of %s, and was ended; allow it more with --memory", policy.FormatSize(l.asked.Memory)))
	}
	if processes > l.processBreaches {
		warnings = append(warnings, fmt.Sprintf("the command was refused a process or thread, with a limit of %d; allow it more with --pids", cmp.Or(l.asked.PIDs, policy.DefaultPIDs)))
	}
	l.memoryBreaches, l.processBreaches = memory, processes
	return warnings
}

func (l *limits) describe(setup *wire.Setup) {
	setup.ProcessRlimit, setup.PIDs = l.byRlimit, l.asked.PIDs
}

// dir is the cgroup that commands start in, or nil.
func (l *limits) dir() *os.File {
	if l.group == nil {
		return nil
	}
	return l.group.Dir
}

func (l *limits) release() {
	if l.group != nil {
		l.group.Remove()
	}
}
