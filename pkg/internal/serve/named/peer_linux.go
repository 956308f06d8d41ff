package named

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/policy"
)

const mountNamespace = "/proc/self/ns/mnt"

// standing is how free the holder is. A caller must be no less so.
type standing struct {
	namespace  unix.Stat_t
	restricted bool
}

func ownStanding() (s standing, err error) {
	if err := unix.Stat(mountNamespace, &s.namespace); err != nil {
		return s, &os.PathError{Op: "stat", Path: mountNamespace, Err: err}
	}
	s.restricted = isRestricted(os.Getpid())
	return s, nil
}

// isRestricted spots no_new_privs, which a sandbox of Landlock or seccomp alone must set.
func isRestricted(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	return !bytes.Contains(status, []byte("\nNoNewPrivs:\t0\n"))
}

// ownUser returns the process at the other end of a socket, if it is this user's.
func ownUser(socket int) (pid int, ok bool) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, false
	}
	return int(peer.Pid), int(peer.Uid) == os.Geteuid()
}

// peer is what the kernel says of a caller.
type peer struct{ isOwnUser, isMoreRestricted bool }

func (h *holder) peerOf(socket int) peer {
	pid, ok := ownUser(socket)
	return peer{isOwnUser: ok, isMoreRestricted: !h.self.restricted && isRestricted(pid)}
}

// checkPeer refuses another user, and a caller in a sandbox. The caller shows where it
// is by handing over its mount namespace, which nothing in a sandbox can open for the
// host. A PID would prove less: it may be a broker's, or have been used again.
func (h *holder) checkPeer(caller peer, namespace int) error {
	if !caller.isOwnUser {
		return policy.Errorf(policy.PermissionDenied, "the sandbox %s is another user's", h.name).Hint("run this as the user who started it")
	}
	var shown unix.Stat_t
	if own := &h.self.namespace; unix.Fstat(namespace, &shown) != nil || shown.Dev != own.Dev || shown.Ino != own.Ino || caller.isMoreRestricted {
		return policy.Errorf(policy.PermissionDenied, "the sandbox %s cannot be used from inside a sandbox or another container", h.name).
			Hint("run this where `zuno start` was run")
	}
	return nil
}

func settingVariables() map[string]bool {
	names := map[string]bool{}
	for _, row := range config.Variables() {
		names[row.Term] = row.Term != config.InVariable
	}
	return names
}

// checkVariables refuses a setting that the caller has and the sandbox has not. It may
// be a restriction, which must not be dropped in silence.
func (h *holder) checkVariables(env []string) error {
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); h.variables[name] && value != "" && value != os.Getenv(name) {
			return policy.Errorf(policy.UsageError, "%s would change the policy of the sandbox %s, which was fixed at its start", name, h.name).
				Hint("unset it, or stop the sandbox and start it with that variable")
		}
	}
	return nil
}
