package layout

import (
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/paths"
)

// Anchors hold open what a sandbox has mounts on. A mount falls off when its
// name is removed, and what takes the name next may get the same inode number.
type Anchors map[string]int

// Anchor opens l's files. One that cannot be opened will count as lost.
func (l *Layout) Anchor(hasLandlock bool) Anchors {
	anchors := Anchors{}
	for key, info := range l.identities(hasLandlock) {
		if _, done := anchors[key.path]; !done && info != nil {
			anchors[key.path], _ = unix.Open(key.path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		}
	}
	return anchors
}

// Lost names a file that is no longer at its path, or is "". It passes over those
// that are kept up to date.
func (a Anchors) Lost(kept func(path string) bool) string {
	for path, fd := range a {
		if kept(path) {
			continue
		} else if now, _ := os.Readlink(paths.OfDescriptor(fd)); now != path {
			return path
		}
	}
	return ""
}

// Release closes the files.
func (a Anchors) Release() {
	for _, fd := range a {
		_ = unix.Close(fd)
	}
}
