package selftest

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// ForbiddenFamily is a socket family that Seatbelt must refuse to bind, with EPERM.
func ForbiddenFamily(network policy.Network) (family int, name string) {
	if network != policy.NetworkAllow {
		return unix.AF_INET, "AF_INET"
	}
	return unix.AF_UNIX, "AF_UNIX"
}

// Program is how a command names zuno-shell, which is at path.
func Program(path string) string { return path }

// TryWrite creates a file in dir, and removes it.
func TryWrite(dir string) Outcome {
	var info unix.Stat_t
	if err := unix.Stat(dir, &info); err != nil {
		return Outcome{Errno: errno(err)}
	}
	path := trialPath(dir)
	refusal := closing(unix.Open(path, unix.O_CREAT|unix.O_EXCL|unix.O_WRONLY|unix.O_CLOEXEC, 0o600))
	if refusal == 0 {
		_ = unix.Unlink(path)
	}
	return Outcome{Errno: refusal, Device: uint64(info.Dev), Inode: info.Ino}
}

// trySocket goes as far as an address, which is what Seatbelt judges.
func trySocket(family int) Outcome {
	fd, err := unix.Socket(family, unix.SOCK_STREAM, 0)
	if err != nil {
		return Outcome{Errno: errno(err)}
	}
	defer closing(fd, nil) //nolint:errcheck // only the binding is of interest
	if family == unix.AF_INET {
		return Outcome{Errno: errno(unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))}
	}
	path := trialPath("/tmp")
	if err = unix.Bind(fd, &unix.SockaddrUnix{Name: path}); err == nil {
		_ = unix.Unlink(path)
	}
	return Outcome{Errno: errno(err)}
}

func trialPath(dir string) string { return dir + "/.zuno-self-test-" + strconv.Itoa(os.Getpid()) }
