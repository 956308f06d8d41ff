package explain

import (
	"path/filepath"
	"strings"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

const noSetting = "no setting allows that; use the program's way of doing without it, or run it outside the sandbox"

// callDenials explains the system calls that the supervisor saw refused.
func (f *Failure) callDenials() (denials []policy.Denial) {
	for _, refusal := range f.Refusals {
		denial := policy.Denial{Target: filepath.Base(f.argsOf(refusal)[0])}
		switch refusal.Kind {
		case wire.RefusedSocket, wire.RefusedRoute, wire.RefusedConnection, wire.RefusedIPv6:
			continue
		case wire.RefusedHostSocket:
			if isNameService(refusal.Target) {
				continue
			}
			denial = hostSocketDenial(refusal.Target)
		case wire.RefusedTrace:
			denial = allowWith("--ptrace", "allow").deny("trace a process for", denial.Target)
		case wire.RefusedNamespace:
			denial.Operation = "create a namespace for"
			denial.Remedy = "sandboxes cannot nest (ENOSPC here is not a full disk); turn the program's own sandbox off, as Chromium's --no-sandbox does, and this one still confines it"
		case wire.RefusedUnixSocket:
			denial.Operation, denial.Remedy = "create a Unix socket for", "this host allows only connected pairs; `zuno doctor` says why, under own_unix_sockets"
		case wire.RefusedDatagram:
			denial.Operation, denial.Remedy = "create a Unix datagram socket for", "that needs Linux 7.1 with Landlock; stream sockets work"
		case wire.RefusedUnreadable:
			denial.Operation = "make a connection for"
			denial.Remedy = "before Linux 7.1, the program's file must be readable and its first thread still running"
		case wire.RefusedLimit:
			denial.Operation, denial.Remedy = "set another process's limits for", "set them before that process starts, as ulimit and `prlimit COMMAND` do"
		case wire.RefusedGroupSignal:
			denial.Operation, denial.Remedy = "signal the whole process group for", "before Linux 6.12 that would reach your shell; start the command with setsid -w"
		case wire.RefusedCall:
			denial.Operation, denial.Remedy = "use "+refusal.Target+" for", noSetting
		}
		denials = append(denials, denial)
	}
	return denials
}

func hostSocketDenial(name string) policy.Denial {
	if strings.HasPrefix(name, "@") {
		return advise("an abstract socket of the host's cannot be allowed; have its server listen on a path, and give that to --allow-socket").deny("connect to", name)
	}
	return allowWith("--allow-socket", name).deny("connect to", name)
}

// isNameService spots the sockets that the C library tries for any user or host
// name, and does without.
func isNameService(path string) bool {
	return mentions(path, "/run/nscd/", "/run/systemd/userdb/", "/run/systemd/resolve/", "/var/lib/sss/pipes/", "/run/avahi-daemon/")
}
