package selftest

import (
	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// ForbiddenFamily is a socket family that the filter must refuse with EPERM.
// Unconfined, neither needs a privilege, so EPERM shows that the filter is on.
func ForbiddenFamily(network policy.Network) (family int, name string) {
	if network == policy.NetworkDeny {
		return unix.AF_INET, "AF_INET"
	}
	// The filter refuses this one itself. A container's error would outrank one from the listener.
	return unix.AF_ALG, "AF_ALG"
}

// TryWrite creates a file in dir. It has no name, so it cannot be left behind.
func TryWrite(dir string) Outcome {
	var info unix.Stat_t
	if err := unix.Stat(dir, &info); err != nil {
		return Outcome{Errno: errno(err)}
	}
	return Outcome{
		Errno:  closing(unix.Open(dir, unix.O_TMPFILE|unix.O_WRONLY|unix.O_EXCL|unix.O_CLOEXEC, 0o600)),
		Device: uint64(info.Dev), Inode: info.Ino, //nolint:unconvert // narrower on some machines
	}
}

func trySocket(family int) Outcome {
	return Outcome{Errno: closing(unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))}
}

// Program is how a command names zuno-shell, whose directory a sandbox may not
// show. It is PID 1, and so /proc/self/exe until the exec.
func Program(string) string { return "/proc/self/exe" }
