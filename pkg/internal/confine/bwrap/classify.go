package bwrap

import (
	"slices"
	"strings"

	"zuno/pkg/policy"
)

// Step is a part of building a sandbox that a host's policy can deny.
type Step string

// The steps, as messages name them.
const (
	StepNamespace  Step = "a new namespace"
	StepUIDMap     Step = "setting up the UID map"
	StepLoopback   Step = "setting up the loopback device"
	StepMount      Step = "a mount"
	StepProc       Step = "a fresh mount of /proc"
	StepNesting    Step = "turning off nested user namespaces"
	StepSystemCall Step = "a system call that builds a sandbox, through a seccomp filter"
)

const denies = "this host denies "

// DeniedStep returns the step that a failed probe's error names, or "".
func DeniedStep(err *policy.Error) Step {
	for _, step := range [...]Step{StepNamespace, StepUIDMap, StepLoopback, StepMount, StepProc, StepNesting, StepSystemCall} {
		if strings.HasPrefix(err.Detail, denies+string(step)) {
			return step
		}
	}
	return ""
}

// FailedProbe is what is known about a fixed sandbox that could not be built.
type FailedProbe struct {
	// Output is what bwrap printed. Its environment is empty, so this is English.
	Output string
	// Filtered means that an outer seccomp filter killed it.
	Filtered bool
	// ZeroLimit names a namespace limit that is zero, which the kernel reports
	// just as it does a limit that has run out.
	ZeroLimit string
}

// Classify says why the probe failed. The host is unavailable only on evidence
// of a denial: whatever is unknown, or may pass, is [policy.ProbeFailed].
func (f FailedProbe) Classify() *policy.Error {
	if f.says("Unknown option") {
		return policy.Errorf(policy.MissingBubblewrapCapability, "this bubblewrap is too old (%s)", f.Output).Hint("install bubblewrap 0.8.0 or later")
	}
	step, evidence := f.deniedStep(), f.Output
	if f.ZeroLimit != "" && f.says("namespace") && f.says("No space left", "ENOSPC") {
		step, evidence = StepNamespace, f.ZeroLimit+" is 0"
	}
	if step == "" {
		return policy.Errorf(policy.ProbeFailed, "a minimal sandbox failed: %s", f.Output).
			Hint("check free memory, the limits in `ulimit -a` and those in /proc/sys/user, then try again")
	}
	return policy.Errorf(policy.DeploymentCapabilityUnavailable, denies+"%s (%s)", step, evidence).
		Hint("allow it in the kernel, AppArmor or container policy")
}

func (f FailedProbe) deniedStep() Step {
	// A seccomp filter may answer ENOSYS in place of EPERM.
	refused := f.says("Operation not permitted", "Permission denied", "Function not implemented")
	unwritable := refused || f.says("Read-only file system")
	switch {
	case f.Filtered:
		return StepSystemCall
	case f.says("max_user_namespaces") && unwritable:
		return StepNesting
	case f.says("No permissions to creat", "does not support user namespaces"), f.says("namespace", "user ns") && refused:
		return StepNamespace
	case f.says("uid map", "gid map", "setgroups") && unwritable:
		return StepUIDMap
	case f.says("loopback") && (refused || f.says("Address family not supported")):
		return StepLoopback
	case f.says("mount proc", "mounting proc") && refused:
		return StepProc
	case f.says("mount", "slave", "rprivate", "pivot_root") && refused, f.says("pivot_root: Invalid argument"):
		return StepMount
	}
	return ""
}

func (f FailedProbe) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(f.Output, phrase) })
}

// CheckKernel refuses WSL1, given a kernel's release. WSL2's spells its maker in
// lower case.
func CheckKernel(release string) error {
	if strings.HasSuffix(release, "-Microsoft") {
		return policy.Errorf(policy.WSL1Unsupported, "WSL1 has no Linux namespaces").
			Hint("convert the distribution from Windows: `wsl --set-version NAME 2`")
	}
	return nil
}
