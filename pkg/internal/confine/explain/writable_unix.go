//go:build unix

package explain

import "golang.org/x/sys/unix"

// writable reports whether this user could write there with no sandbox.
func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
