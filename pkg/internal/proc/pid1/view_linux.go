package pid1

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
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
	for _, m := range setup.Mounts {
		if err := confirm(m, rules); err != nil {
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

func confirm(m wire.Mount, rules *landlock.Ruleset) error {
	fd, err := openWithoutLinks(m)
	if err != nil {
		return err
	}
	defer wire.CloseAll(fd)
	var file unix.Stat_t
	var volume unix.Statfs_t
	if err := errors.Join(unix.Fstat(fd, &file), unix.Fstatfs(fd, &volume)); err != nil {
		return err
	}
	isHosts := uint64(file.Dev) == m.Device && file.Ino == m.Inode //nolint:unconvert // narrower on some machines
	mayWrite := m.Kind == mount.Writable || m.Kind == mount.Temporary || m.Kind == mount.Home || m.Kind == mount.Device
	wantsHosts := m.Kind.IsHosts() || (m.Kind == mount.Home && m.Inode != 0)
	switch {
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

// openWithoutLinks opens m's path, unless the way to it has a link.
func openWithoutLinks(m wire.Mount) (int, error) {
	const flags = unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC
	if fd, err := unix.Openat2(unix.AT_FDCWD, m.Path, &unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_NO_SYMLINKS}); err == nil {
		return fd, nil
	}
	// Before Linux 5.6, or under a container's filter, the kernel is asked where it went.
	fd, err := unix.Open(m.Path, flags, 0)
	if err != nil {
		return -1, err
	}
	name, file := m.Path, new(unix.Stat_t)
	if !m.Kind.IsHosts() && unix.Fstat(fd, file) == nil && file.Nlink == 0 {
		name += " (deleted)" // bwrap unlinks the file that it mounts
	}
	if actual, _ := os.Readlink(paths.OfDescriptor(fd)); actual != name {
		wire.CloseAll(fd)
		return -1, errors.New("the way to it has a link")
	}
	return fd, nil
}
