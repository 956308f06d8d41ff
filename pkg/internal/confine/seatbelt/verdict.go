//go:build unix

package seatbelt

import (
	"strings"
	"syscall"

	"zuno/pkg/internal/confine/selftest"
	"zuno/pkg/policy"
)

// isNesting recognises what sandbox-exec says in a process that is already confined.
func isNesting(output string) bool {
	return strings.Contains(output, "sandbox_apply: Operation not permitted")
}

// classify explains the failure of a fixed profile. Only nesting is known to mean
// that this host cannot confine.
func classify(output string) error {
	if isNesting(output) {
		return policy.Errorf(policy.DeploymentCapabilityUnavailable, "this process is already in a Seatbelt sandbox, and Seatbelt cannot nest").
			Hint("start Zuno outside that sandbox, or turn off the sandbox of the agent that starts it")
	}
	return policy.Errorf(policy.ProbeFailed, "sandbox-exec cannot run /usr/bin/true: %.300s", output).
		Hint("check whether security software blocks /usr/bin/sandbox-exec")
}

// judge passes a self-test only if it ran, and both its socket and its write
// were refused.
func judge(output string) error {
	outcomes, err := selftest.ParseOutcomes(output)
	if err == nil && len(outcomes) == 2 && outcomes[0].Errno == syscall.EPERM && outcomes[1].Errno == syscall.EPERM {
		return nil
	}
	return policy.Errorf(policy.ProbeFailed, "the sandbox did not show that it refuses a socket and a write, so nothing ran: %.300q", output).
		Hint("check that zuno-shell is in no hidden path; otherwise report this, with the output of `sw_vers`, as a bug")
}
