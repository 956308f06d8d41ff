package home

import (
	"encoding/binary"
	"errors"
	"hash"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/paths"
)

// maker works in a private home one name at a time, from descriptors, so that no
// link can lead it out.
type maker struct {
	dirs map[string]int
	// ways are the directories on the way to the points, each before those in it.
	ways []string
	// identity tells these files from any others of the same names.
	identity hash.Hash64
}

func (m *maker) close() {
	for _, fd := range m.dirs {
		_ = unix.Close(fd)
	}
}

const directoryOnly = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// way makes and opens a directory that points lie in.
func (m *maker) way(name string) (int, error) {
	if fd, ok := m.dirs[name]; ok {
		return fd, nil
	}
	if err := m.make(Point{Name: name, IsDir: true}); err != nil {
		return -1, err
	}
	fd, err := unix.Openat(m.dirs[filepath.Dir(name)], filepath.Base(name), directoryOnly, 0)
	if err != nil {
		return -1, err
	}
	m.dirs[name], m.ways = fd, append(m.ways, name)
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil && stat.Mode&0o700 != 0o700 {
		err = unix.Chmod(paths.OfDescriptor(fd), stat.Mode&0o777|0o700)
	}
	return fd, err
}

func (m *maker) make(point Point) error {
	dir, err := m.way(filepath.Dir(point.Name))
	if err != nil {
		return err
	}
	name := filepath.Base(point.Name)
	// A command may undo each step, so this tries a few times.
	for range 8 {
		var stat unix.Stat_t
		switch err = unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); {
		case errors.Is(err, unix.ENOENT):
			err = create(dir, name, point)
		case err != nil:
			return err
		case point.Link != "" && linkAt(dir, name) == point.Link:
			return nil
		case point.Link == "" && stat.Mode&unix.S_IFMT == kindOf(point):
			_, _ = m.identity.Write(binary.LittleEndian.AppendUint64([]byte(point.Name), stat.Ino)) // a hash takes every write
			return nil
		case removeIfEmpty(dir, name) != nil:
			err = unix.Renameat(dir, name, dir, name[:min(len(name), 200)]+".replaced-"+strconv.FormatInt(time.Now().UnixNano(), 36))
		}
	}
	if err == nil {
		err = unix.EBUSY
	}
	return err
}

func kindOf(point Point) uint32 {
	if point.IsDir {
		return unix.S_IFDIR
	}
	return unix.S_IFREG
}

func create(dir int, name string, point Point) error {
	switch {
	case point.Link != "":
		return unix.Symlinkat(point.Link, dir, name)
	case point.IsDir:
		return unix.Mkdirat(dir, name, 0o700)
	}
	return unix.Mknodat(dir, name, unix.S_IFREG|0o600, 0)
}

func linkAt(dir int, name string) string {
	text := make([]byte, unix.PathMax)
	n, _ := unix.Readlinkat(dir, name, text)
	return string(text[:max(n, 0)])
}

// removeIfEmpty removes a link, or a file or directory with nothing in it.
func removeIfEmpty(dir int, name string) error {
	var stat unix.Stat_t
	switch err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); {
	case err != nil:
		return err
	case stat.Mode&unix.S_IFMT == unix.S_IFDIR:
		return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
	case stat.Mode&unix.S_IFMT == unix.S_IFLNK || stat.Size == 0:
		return unix.Unlinkat(dir, name, 0)
	}
	return unix.ENOTEMPTY
}

// clear removes a point that is no longer needed, and the directories that only led to it.
func (m *maker) clear(name string) {
	if filepath.IsLocal(name) {
		clearBelow(m.dirs["."], name)
	}
}

func clearBelow(dir int, name string) {
	first := name
	for filepath.Dir(first) != "." {
		first = filepath.Dir(first)
	}
	if first != name {
		below, err := unix.Openat(dir, first, directoryOnly, 0)
		if err != nil {
			return
		}
		clearBelow(below, name[len(first)+1:])
		_ = unix.Close(below)
	}
	_ = removeIfEmpty(dir, first) // what holds a command's data stays
}
