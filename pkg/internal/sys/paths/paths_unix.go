//go:build unix

package paths

import (
	"os"
	"runtime"
	"syscall"
)

// ManagedDir holds the administrator's config file.
func ManagedDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/zuno"
	}
	return "/etc/zuno"
}

// Mine reports whether the current user owns the file.
func Mine(file os.FileInfo) bool { return owner(file) == os.Geteuid() }

// RootOwned reports whether root owns the file.
func RootOwned(file os.FileInfo) bool { return owner(file) == 0 }

// Foreign reports whether the file, which is at path, belongs to neither this user nor root.
func Foreign(_ string, file os.FileInfo) bool { return !Mine(file) && !RootOwned(file) }

func owner(file os.FileInfo) int { return int(file.Sys().(*syscall.Stat_t).Uid) }
