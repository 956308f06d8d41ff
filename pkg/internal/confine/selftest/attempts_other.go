//go:build !unix

package selftest

import (
	"syscall"

	"zuno/pkg/policy"
)

// There is no sandbox to test. ENOSYS is never taken for a refusal.

// ForbiddenFamily is a socket family that a sandbox must refuse.
func ForbiddenFamily(policy.Network) (family int, name string) { return syscall.AF_INET, "AF_INET" }

// TryWrite makes no attempt on this platform.
func TryWrite(string) Outcome { return Outcome{Errno: syscall.ENOSYS} }

func trySocket(int) Outcome { return Outcome{Errno: syscall.ENOSYS} }

// Program is how a command names zuno-shell, which is at path.
func Program(path string) string { return path }
