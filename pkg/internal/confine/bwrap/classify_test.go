package bwrap

import (
	"testing"

	"zuno/pkg/policy"
)

const limitReached = "Creating new namespace failed: nesting depth or /proc/sys/user/max_*_namespaces exceeded (ENOSPC)"

func TestClassifyNamesTheDeniedStep(t *testing.T) {
	for step, messages := range map[Step][]string{
		StepNamespace: {
			"No permissions to create new namespace, likely because the kernel does not allow non-privileged user namespaces.",
			"No permissions to create a new namespace, likely because the kernel does not allow non-privileged user namespaces.",
			"Creating new namespace failed, likely because the kernel does not support user namespaces.",
			"Creating new namespace failed: Operation not permitted",
			"Creating new namespace failed: Function not implemented",
			"unshare user ns: Permission denied",
		},
		StepUIDMap: {"setting up uid map: Permission denied", "setting up uid map: Read-only file system", "error writing to setgroups: Permission denied"},
		StepLoopback: {
			"loopback: Failed RTM_NEWADDR: Operation not permitted",
			"loopback: Failed to create NETLINK_ROUTE socket: Address family not supported by protocol",
		},
		StepMount: {
			"Failed to make / slave: Permission denied", "Failed to mount tmpfs: Permission denied",
			"Failed to make old root rprivate: Permission denied", "pivot_root: Operation not permitted", "pivot_root: Invalid argument",
		},
		StepProc: {"Can't mount proc on /newroot/proc: Operation not permitted", "Can't mount proc on /proc: Operation not permitted"},
		StepNesting: {
			"cannot open /proc/sys/user/max_user_namespaces: Read-only file system",
			"cannot open /proc/sys/user/max_user_namespaces: Permission denied",
		},
	} {
		for _, message := range messages {
			if err := (FailedProbe{Output: "bwrap: " + message}).Classify(); err.Code != policy.DeploymentCapabilityUnavailable || DeniedStep(err) != step {
				t.Errorf("%s: want a denial of %s, got %v", message, step, err)
			}
		}
	}
}

func TestClassifyUsesTheOtherFacts(t *testing.T) {
	const zero = "user.max_user_namespaces"
	for probe, want := range map[FailedProbe]struct {
		code policy.Code
		step Step
	}{
		{Output: "bwrap: Unknown option --disable-userns"}:                                 {policy.MissingBubblewrapCapability, ""},
		{Output: "signal: bad system call", Filtered: true}:                                {policy.DeploymentCapabilityUnavailable, StepSystemCall},
		{Output: "bwrap: " + limitReached, ZeroLimit: zero}:                                {policy.DeploymentCapabilityUnavailable, StepNamespace},
		{Output: "bwrap: Failed to mount tmpfs: No space left on device", ZeroLimit: zero}: {policy.ProbeFailed, ""},
		{Output: "bwrap: " + limitReached}:                                                 {policy.ProbeFailed, ""},
		{Output: "bwrap: execvp /usr/bin/bwrap: Permission denied"}:                        {policy.ProbeFailed, ""},
		{Output: "signal: killed"}:                                                         {policy.ProbeFailed, ""},
	} {
		if err := probe.Classify(); err.Code != want.code || DeniedStep(err) != want.step {
			t.Errorf("%+v: want %v, got %v", probe, want, err)
		}
	}
}

func TestRunningOutIsNeverUnavailable(t *testing.T) {
	for _, action := range []string{
		"Creating new namespace failed", "unshare user ns", "setting up uid map", "loopback: Failed RTM_NEWADDR", "Failed to mount tmpfs",
		"Can't mount proc on /proc", "pivot_root", "cannot open /proc/sys/user/max_user_namespaces", "Can't fork for pid 1",
	} {
		for _, shortage := range []string{
			"No space left on device", "Cannot allocate memory", "Resource temporarily unavailable", "Too many open files",
			"Too many open files in system", "Too many users", "No buffer space available", "Disk quota exceeded",
		} {
			if err := (FailedProbe{Output: "bwrap: " + action + ": " + shortage}).Classify(); err.Code != policy.ProbeFailed {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestOnlyWSL1IsRefusedByItsRelease(t *testing.T) {
	for release, refused := range map[string]bool{"4.4.0-19041-Microsoft": true, "5.15.167.4-microsoft-standard-WSL2": false, "6.8.0-45-generic": false} {
		if err := CheckKernel(release); (err != nil) != refused {
			t.Errorf("%s: got %v", release, err)
		}
	}
}
