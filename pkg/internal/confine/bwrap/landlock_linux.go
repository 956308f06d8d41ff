package bwrap

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/mount"
)

// prepareLandlock returns the ruleset for the host's files, if this kernel has Landlock.
// PID 1 adds the rules for the mounts.
func prepareLandlock(abi landlock.ABI, l *layout.Layout, stdio [3]*os.File, warm bool) ([]int, error) {
	if abi == 0 {
		return nil, nil
	}
	rules, err := landlock.New(abi)
	if err != nil {
		return nil, err
	}
	var unreadable []string
	for m := range l.OfKind(mount.Hidden) {
		if m.Lasting {
			unreadable = append(unreadable, m.Target)
		}
	}
	// A rule for the host's directory does not reach what is mounted in its stand-in.
	roots := []string{"/"}
	for m := range l.OfKind(mount.Readable) {
		if m.IsDir() && !l.InOwnDirectory(m.Target) {
			roots = append(roots, m.Target)
		}
	}
	err = rules.AllowReadingAround(roots, unreadable, knownPaths(l))
	for _, file := range stdio {
		if file != nil && err == nil {
			err = allowReopening(rules, int(file.Fd()))
		}
	}
	if warm && err == nil {
		// A later command's stdio may have been opened there. It leads to the opener's own terminal.
		err = rules.AllowAt(unix.AT_FDCWD, "/dev/tty", landlock.Read|landlock.Write)
	}
	if err != nil {
		wire.CloseAll(rules.FD)
		return nil, err
	}
	return []int{rules.FD}, nil
}

// knownPaths must be readable even below a directory that cannot be listed,
// such as a /home with mode 711.
func knownPaths(l *layout.Layout) []string {
	return append(filepath.SplitList(os.Getenv("PATH")), l.Workspace.Path)
}

// allowReopening lets /dev/stdout and its kin give what the descriptor gives.
func allowReopening(rules landlock.Ruleset, fd int) error {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_PATH != 0 {
		return err
	}
	switch flags & unix.O_ACCMODE {
	case unix.O_RDONLY:
		return rules.Allow(fd, landlock.Read)
	case unix.O_WRONLY:
		return rules.Allow(fd, landlock.Write)
	}
	return rules.Allow(fd, landlock.Read|landlock.Write)
}
