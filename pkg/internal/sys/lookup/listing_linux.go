package lookup

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Most paths in Zuno's tables are absent. After a few misses in one directory, it
// is quicker to list that once than to ask for each name.
const (
	missesBeforeListing = 6
	maxListing          = 8 << 10
)

type listing struct {
	misses int
	// names are in lower case, since a file system may ignore it. It is nil if unknown.
	names []string
}

// lacks reports whether the directory is known not to have a name.
func (e *entry) lacks(name string) bool {
	_, found := slices.BinarySearch(e.names, strings.ToLower(name))
	return e.names != nil && !found && isPlain(name)
}

// isPlain is false for a name that a file system could take for one spelt otherwise.
func isPlain(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r > '}' }) && !strings.HasSuffix(name, ".")
}

func (e *entry) noteMiss() {
	if e.misses++; e.misses != missesBeforeListing {
		return
	}
	fd, err := unix.Open(e.Path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(fd) }()
	// An automounter or a FUSE server may answer to names that it does not list.
	var volume unix.Statfs_t
	if unix.Fstatfs(fd, &volume) != nil || !isLocal(volume) {
		return
	}
	var buffer [maxListing]byte
	size, err := unix.Getdents(fd, buffer[:])
	if err != nil {
		return
	}
	_, _, names := unix.ParseDirent(buffer[:size], -1, make([]string, 0, 32))
	if more, err := unix.Getdents(fd, buffer[:]); more != 0 || err != nil {
		return
	}
	for i, name := range names {
		names[i] = strings.ToLower(strings.ToUpper(name))
	}
	slices.Sort(names)
	e.names = names
}

// isLocal reports whether only this kernel changes a file system.
func isLocal(volume unix.Statfs_t) bool {
	return slices.Contains([]uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC}, uint32(volume.Type))
}
