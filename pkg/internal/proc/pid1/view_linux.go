package pid1

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/policy"
)

// confirmView checks that each mount is the file that Zuno looked at: another
// command may have swapped a directory for a link since. It also grants access
// to each, now that the private ones exist. rules may be nil.
func confirmView(mounts []wire.Mount, rules *landlock.Ruleset) error {
	for _, mount := range mounts {
		if err := confirm(mount, rules); err != nil {
			return policy.Errorf(policy.InvalidPath, "%s changed while the sandbox was being built: %v", mount.Path, err).
				Hint("stop whatever is moving it, then try again")
		}
	}
	if rules == nil {
		return nil
	}
	return errors.Join(
		rules.AllowAt(unix.AT_FDCWD, "/proc", landlock.Read),
		rules.AllowAt(unix.AT_FDCWD, "/dev", landlock.Read|landlock.Write|landlock.Change))
}

func confirm(mount wire.Mount, rules *landlock.Ruleset) error {
	fd, err := unix.Open(mount.Path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer wire.CloseAll(fd)
	var file unix.Stat_t
	var volume unix.Statfs_t
	if err := errors.Join(unix.Fstat(fd, &file), unix.Fstatfs(fd, &volume)); err != nil {
		return err
	}
	name := mount.Path
	if mount.Kind == wire.MountMask && file.Nlink == 0 {
		name += " (deleted)" // bwrap unlinks the file that it mounts
	}
	if !isAt(fd, name) {
		return errors.New("the way to it has a link")
	}
	original := uint64(file.Dev) == mount.Device && file.Ino == mount.Inode //nolint:unconvert // narrower on some machines
	fresh := mount.Kind == wire.MountPrivate || mount.Kind == wire.MountMask
	if original == fresh || (fresh && volume.Type != unix.TMPFS_MAGIC) {
		return errors.New("another file is there")
	}
	directory := file.Mode&unix.S_IFMT == unix.S_IFDIR
	var access landlock.Access
	switch mount.Kind {
	case wire.MountWritable, wire.MountPrivate:
		if access = landlock.Read | landlock.Write; directory {
			access |= landlock.Change
		}
	case wire.MountReadOnly, wire.MountRevealed:
		if volume.Flags&unix.ST_RDONLY == 0 {
			return errors.New("it is writable")
		}
		if mount.Kind == wire.MountRevealed {
			access = landlock.Read
		}
	case wire.MountMask:
		if !directory {
			access = landlock.Read
		}
	case wire.MountSocket:
		access = landlock.Connect
	case wire.MountPin:
		// A pin is never empty, so this only asks whether it is a mount point.
		if errors.Is(unix.Rmdir(mount.Path), unix.ENOTEMPTY) {
			return errors.New("it can be renamed")
		}
	}
	if rules == nil || access == 0 {
		return nil
	}
	return rules.Allow(fd, access)
}

// isAt reports whether path leads to fd without passing through a link.
func isAt(fd int, path string) bool {
	actual := make([]byte, len(path)+1)
	n, err := unix.Readlink("/proc/self/fd/"+strconv.Itoa(fd), actual)
	return err == nil && string(actual[:n]) == path
}
