package pid1

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

// confirmView checks that each mount is the file that Zuno looked at: another
// command may have swapped a directory for a link since. It also grants access
// to each, now that the temporary ones exist. rules may be nil.
func confirmView(setup *wire.Setup, rules *landlock.Ruleset) error {
	readOnly, procAccess := []string{"/", "/proc"}, landlock.Read
	if setup.WritableProc && unix.Access("/proc/sys/kernel/core_pattern", unix.W_OK) != nil {
		readOnly, procAccess = readOnly[:1], landlock.Read|landlock.Write
	}
	for _, path := range readOnly {
		var volume unix.Statfs_t
		if unix.Statfs(path, &volume) != nil || volume.Flags&unix.ST_RDONLY == 0 {
			return policy.Errorf(policy.HelperFailed, "the sandbox's %s is not read-only", path).Hint("run `zuno doctor`")
		}
	}
	names, err := unix.Open("/proc/self/fd", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: "/proc/self/fd", Err: err}
	}
	defer wire.CloseAll(names)
	for _, m := range setup.Mounts {
		if err := confirm(m, names, rules); err != nil {
			return policy.Errorf(policy.InvalidPath, "%s changed while the sandbox was being built: %v", m.Path, err).
				Hint("stop whatever is moving it, then try again")
		}
	}
	if rules == nil {
		return nil
	}
	return errors.Join(
		rules.AllowAt(unix.AT_FDCWD, "/proc", procAccess),
		rules.AllowAt(unix.AT_FDCWD, "/dev", landlock.Read|landlock.Write|landlock.Change))
}

func confirm(m wire.Mount, names int, rules *landlock.Ruleset) error {
	fd, err := unix.Open(m.Path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer wire.CloseAll(fd)
	var file unix.Stat_t
	var volume unix.Statfs_t
	if err := errors.Join(unix.Fstat(fd, &file), unix.Fstatfs(fd, &volume)); err != nil {
		return err
	}
	name := m.Path
	if !m.Kind.IsHosts() && file.Nlink == 0 {
		name += " (deleted)" // bwrap unlinks the file that it mounts
	}
	isHosts := uint64(file.Dev) == m.Device && file.Ino == m.Inode //nolint:unconvert // narrower on some machines
	mayWrite := m.Kind == mount.Writable || m.Kind == mount.Temporary || m.Kind == mount.Home || m.Kind == mount.Device
	wantsHosts := m.Kind.IsHosts() || (m.Kind == mount.Home && m.Inode != 0)
	switch {
	case !isAt(fd, names, name):
		return errors.New("the way to it has a link")
	case m.InDraft && (volume.Type != unix.OVERLAYFS_SUPER_MAGIC || (m.Overlay && isHosts)):
		return errors.New("it is not the draft's")
	case !m.InDraft && (isHosts != wantsHosts || (!isHosts && volume.Type != unix.TMPFS_MAGIC)):
		return errors.New("another file is there")
	case m.Kind == mount.Made && file.Size != m.Size:
		return errors.New("its copy is cut short")
	case m.Kind == mount.Pin:
		// A pin is never empty, so this only asks whether it is a mount point.
		if errors.Is(unix.Rmdir(m.Path), unix.ENOTEMPTY) {
			return errors.New("it can be renamed")
		}
	case !mayWrite && volume.Flags&unix.ST_RDONLY == 0:
		return errors.New("it is writable")
	}
	access := accessTo(m.Kind, mayWrite, file.Mode&unix.S_IFMT == unix.S_IFDIR)
	if m.Overlay {
		access |= landlock.Read // no rule for the host's directory reaches it
	}
	if rules == nil || access == 0 {
		return nil
	}
	return rules.Allow(fd, access)
}

// accessTo is the Landlock rule for a mount. A read-only directory gets none,
// since its rule would reach the hidden paths below it too.
func accessTo(kind mount.Kind, mayWrite, isDir bool) landlock.Access {
	switch {
	case mayWrite && isDir:
		return landlock.Read | landlock.Write | landlock.Change
	case mayWrite:
		return landlock.Read | landlock.Write
	case kind == mount.Socket:
		return landlock.Connect
	case isDir:
		return 0
	}
	return landlock.Read
}

// isAt reports whether path leads to fd without passing through a link. names is /proc/self/fd.
func isAt(fd, names int, path string) bool {
	actual := make([]byte, len(path)+1)
	n, err := unix.Readlinkat(names, strconv.Itoa(fd), actual)
	return err == nil && string(actual[:n]) == path
}
