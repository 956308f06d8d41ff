package layout

import (
	"io/fs"
	"strings"

	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// StandardDevices are the host's devices that every sandbox has.
func StandardDevices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
}

func (b *builder) shareSockets() error {
	for _, path := range b.policy.AllowedSockets {
		if strings.Contains(path, "/@") && b.follow(path).Info == nil || strings.HasPrefix(path, "@") {
			return policy.Errorf(policy.UnsupportedPolicy, "%s: the kernel cannot allow just one abstract socket", path).Hint("use a socket with a path")
		}
		socket, err := b.configured("socket", path)
		if err != nil {
			return err
		}
		if socket.Info.Mode().Type() != fs.ModeSocket {
			return policy.Errorf(policy.InvalidPath, "%s is not a Unix socket", path).Hint("start its server first, and name the socket itself")
		}
		b.claim(Mount{Kind: mount.Socket, Source: socket, Configured: true})
	}
	return nil
}

func (b *builder) shareDevices() error {
	for _, path := range b.policy.Devices {
		device, err := b.configured("device", path)
		if err != nil {
			return err
		}
		isDevice := device.IsDir() || device.Info.Mode()&fs.ModeDevice != 0
		if !isDevice || !strings.HasPrefix(device.Path, "/dev/") || paths.Within(device.Path, "/dev/pts") || paths.Within(device.Path, sharedMemory) {
			return policy.Errorf(policy.InvalidPath, "%s is not a device that can be shared", path).Hint("name one under /dev, such as /dev/kvm or /dev/dri")
		}
		if !b.HasDevice(device.Path) {
			b.claim(Mount{Kind: mount.Device, Source: device, Configured: true})
		}
	}
	return nil
}
