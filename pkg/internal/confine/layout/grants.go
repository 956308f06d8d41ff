package layout

import (
	"io/fs"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// grantAll finds the host's sockets and devices that the policy lets in.
func (b *builder) grantAll() error {
	for _, path := range b.policy.AllowedSockets {
		if strings.Contains(path, "/@") && b.resolve(path).Info == nil || strings.HasPrefix(path, "@") {
			return policy.Errorf(policy.UnsupportedPolicy, "%s: the kernel cannot allow just one abstract socket", path).Hint("use a socket with a path")
		}
		socket, err := b.configured("socket", path)
		if err != nil {
			return err
		}
		if socket.Info.Mode().Type() != fs.ModeSocket {
			return policy.Errorf(policy.InvalidPath, "%s is not a Unix socket", path).Hint("start its server first, and name the socket itself")
		}
		if !holds(b.Hidden, socket.Path) {
			b.Sockets, b.Shown = append(b.Sockets, socket), append(b.Shown, socket)
		}
	}
	for _, path := range b.policy.Devices {
		device, err := b.configured("device", path)
		if err != nil {
			return err
		}
		isDevice := device.IsDir() || device.Info.Mode()&fs.ModeDevice != 0
		if !isDevice || !strings.HasPrefix(device.Path, "/dev/") || paths.Within(device.Path, "/dev/pts") || paths.Within(device.Path, "/dev/shm") {
			return policy.Errorf(policy.InvalidPath, "%s is not a device that can be shared", path).Hint("name one under /dev, such as /dev/kvm or /dev/dri")
		}
		if !holds(b.Hidden, device.Path) && !b.HasDevice(device.Path) {
			b.Devices = append(b.Devices, device)
		}
	}
	return nil
}

// HasDevice reports whether a device of the host's is in the sandbox too.
func (l *Layout) HasDevice(path string) bool {
	return holds(l.Devices, path) || paths.Within(path, "/dev/pts") ||
		slices.Contains([]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"}, path)
}

// Locate finds where a path leads on the host. A relative one counts from dir.
func (*Layout) Locate(dir, path string) File { return new(resolver).resolve(from(dir, path)).File }

// IsToolCredential reports whether the standard setting would show path.
func IsToolCredential(path string) bool {
	return slices.ContainsFunc(toolCredentials[:], func(name string) bool { return paths.Within(path, from(paths.Home(), name)) })
}
