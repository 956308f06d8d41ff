package lookup

import "golang.org/x/sys/unix"

// Dir looks at many of a directory's entries, with one short system call for each.
type Dir struct{ fd int }

// OpenDir returns one that the caller must close. If the directory cannot be opened, it can tell nothing.
func OpenDir(path string) Dir {
	fd, _ := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0) // then it is -1
	return Dir{fd}
}

// Close frees d.
func (d Dir) Close() { _ = unix.Close(d.fd) }

func (d Dir) stampAt(name string) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stamp{identity{stat.Ino, stat.Mode, stat.Uid, stat.Gid}, stat.Ctim.Nano()}, err
}
