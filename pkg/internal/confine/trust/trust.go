// Package trust checks the system program that builds sandboxes: bwrap or
// sandbox-exec.
package trust

import (
	"fmt"

	"zuno/pkg/policy"
)

// OverflowUID is how a user namespace shows an owner that it does not map.
const OverflowUID = 65534

// Launcher is what the trust check found of the program that builds sandboxes.
type Launcher struct {
	LauncherFile
	Device             uint64         `json:"device"`
	Inode              uint64         `json:"inode"`
	SpecialPermissions bool           `json:"specialPermissions"`
	FileCapabilities   bool           `json:"fileCapabilities"`
	Ancestors          []LauncherFile `json:"ancestors"`
}

// LauncherFile is the ownership of the launcher or of a directory above it.
type LauncherFile struct {
	Path                 string `json:"path"`
	UID                  uint32 `json:"uid"`
	GID                  uint32 `json:"gid"`
	Mode                 string `json:"mode"`
	RootOwned            bool   `json:"rootOwned"`
	GroupOrWorldWritable bool   `json:"groupOrWorldWritable"`
}

// Verdict is nil if only root could have put l there. product is what to reinstall.
func (l *Launcher) Verdict(product string) error {
	untrusted := func(format string, args ...any) *policy.Error {
		return policy.Errorf(policy.UntrustedLauncher, "%s cannot be trusted: %s", l.Path, fmt.Sprintf(format, args...))
	}
	for _, file := range append([]LauncherFile{l.LauncherFile}, l.Ancestors...) {
		switch {
		case file.UID == OverflowUID:
			return untrusted("%s shows as owned by %d, as root's files do inside a user namespace", file.Path, OverflowUID).
				Hint("run Zuno outside that namespace, or in a container whose root owns its own /usr")
		case !file.RootOwned:
			return untrusted("%s is owned by uid %d, not root", file.Path, file.UID).
				Hint("find out why, then reinstall %s and `sudo chown root:root %s`", product, file.Path)
		case file.GroupOrWorldWritable:
			return untrusted("%s has mode %s, so others can write to it", file.Path, file.Mode).
				Hint("find out why, then reinstall %s and `sudo chmod go-w %s`", product, file.Path)
		}
	}
	switch {
	case l.SpecialPermissions:
		return untrusted("it is setuid or setgid").Hint("Zuno needs no privilege from it: `sudo chmod ug-s %s`", l.Path)
	case l.FileCapabilities:
		return untrusted("it has file capabilities").Hint("Zuno needs no privilege from it: `sudo setcap -r %s`", l.Path)
	}
	return nil
}
