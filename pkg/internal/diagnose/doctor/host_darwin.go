package doctor

import (
	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// ThisHost names the release. What cannot be read is left out.
func ThisHost(policy.Network) Host {
	release, _ := unix.Sysctl("kern.osproductversion")
	kernel, _ := unix.Sysctl("kern.osrelease")
	return Host{Name: "macOS " + release, Kernel: kernel}
}
