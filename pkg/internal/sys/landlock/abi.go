// Package landlock restricts file access, signals and Unix sockets where mounts
// cannot, as far as the running kernel allows.
package landlock

// ABI is a version of the kernel's interface. Zero means no Landlock.
type ABI int

// The first version that has each feature that Zuno uses.
const (
	Files       ABI = 1 // Linux 5.13
	Refer       ABI = 2 // Linux 5.19: before it, renames across directories fail
	Truncate    ABI = 3 // Linux 6.2
	Scopes      ABI = 6 // Linux 6.12: signals and abstract sockets
	UnixSockets ABI = 9 // Linux 7.1: sockets with a path
)
