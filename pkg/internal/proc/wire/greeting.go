package wire

import (
	"strconv"

	"zuno/pkg/internal/sys/version"
	"zuno/pkg/policy"
)

const superviseFlag = "--supervise"

// SupervisorArgs makes a helper program the supervisor on descriptor fd. This
// form is the same in every version, so that a mismatch can be explained.
func SupervisorArgs(fd int) []string {
	return []string{superviseFlag, strconv.Itoa(fd), Protocol, version.Required()}
}

// IsSupervisor reports whether args came from [SupervisorArgs].
func IsSupervisor(args []string) bool { return len(args) == 4 && args[0] == superviseFlag }

// SupervisorSocket is the descriptor in args, if the caller's version fits.
func SupervisorSocket(args []string) (int, error) {
	protocol, caller := args[2], args[3]
	if protocol != Protocol || (caller != version.Any && caller != version.String()) {
		return -1, policy.Errorf(policy.HelperFailed, "this helper is version %s (protocol %s), but its caller is %s (protocol %s)",
			version.String(), Protocol, caller, protocol).Hint("install all four programs from one build")
	}
	return strconv.Atoi(args[1])
}

// InitName is the process name of a sandbox's PID 1. It leaves out "zuno" so
// that `pkill zuno` reaches it only through Zuno, like any other signal.
const InitName = "sandbox-init"

// TunnelFlag has zuno-shell join its stdio, through the proxy, to the host and port that follow.
const TunnelFlag = "--tunnel"
