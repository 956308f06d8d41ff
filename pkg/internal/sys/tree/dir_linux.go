package tree

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/paths"
)

// MaxPath bounds a path in a tree, and so the descriptors that a walk holds.
const MaxPath = 4096

// Info is what a name holds. The zero Info means nothing.
type Info struct {
	// Mode is the kernel's: the type and the permissions.
	Mode              uint32
	Size              int64
	Modified, Changed int64 // in nanoseconds
	Inode, Device     uint64
	Links             uint64
	user, group       uint32
}

// Exists reports whether the name holds anything.
func (i Info) Exists() bool { return i.Mode != 0 }

// Type is one of the kernel's S_IF constants, or zero.
func (i Info) Type() uint32 { return i.Mode & unix.S_IFMT }

// IsDir reports whether it is a directory, and not a link to one.
func (i Info) IsDir() bool { return i.Type() == unix.S_IFDIR }

// IsFile reports whether it is a regular file.
func (i Info) IsFile() bool { return i.Type() == unix.S_IFREG }

// IsLink reports whether it is a symbolic link.
func (i Info) IsLink() bool { return i.Type() == unix.S_IFLNK }

// Permissions include the setuid, setgid and sticky bits.
func (i Info) Permissions() uint32 { return i.Mode &^ unix.S_IFMT }

// Dir is an open directory. A nil one is empty.
type Dir struct {
	FD   int
	path string
	// lockedMode is the mode to put back, if the directory had to be unlocked.
	lockedMode *uint32
	// A cursor holds on to last, the directory in it that the latest path led through.
	isCursor bool
	last     *Dir
	// isShared means that FD is another Dir's to close.
	isShared bool
}

// Open opens the top of a tree. That path alone may have links in it.
func Open(path string) (*Dir, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return &Dir{FD: fd, path: path}, nil
}

// Cursor is d for many paths in order: [Dir.At] opens only the directories that the last path
// did not lead through. It follows one that is moved meanwhile, so it must not write
// where others may work. The caller must close it.
func (d *Dir) Cursor() *Dir {
	if d == nil {
		return nil
	}
	return &Dir{FD: d.FD, path: d.path, isCursor: true, isShared: true}
}

// Close frees d.
func (d *Dir) Close() {
	if d == nil {
		return
	}
	if d.last.Close(); d.isShared {
		return
	}
	if d.lockedMode != nil {
		_ = unix.Fchmod(d.FD, *d.lockedMode) // its owner was just able to change it
	}
	_ = unix.Close(d.FD)
}

// Fail says which name an operation failed on. It passes nil through.
func (d *Dir) Fail(operation, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: operation, Path: d.path + "/" + name, Err: err}
}

// Path is where d was when it was opened.
func (d *Dir) Path() string { return d.path }

// PathOf is for a system call that takes no directory.
func (d *Dir) PathOf(name string) string { return paths.OfDescriptor(d.FD) + "/" + name }

// Stat looks at one name.
func (d *Dir) Stat(name string) (Info, error) {
	if d == nil {
		return Info{}, nil
	}
	var stat unix.Stat_t
	if err := unix.Fstatat(d.FD, name, &stat, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
		return Info{}, nil
	} else if err != nil {
		return Info{}, d.Fail("stat", name, err)
	}
	return Info{stat.Mode, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino, uint64(stat.Rdev), uint64(stat.Nlink), stat.Uid, stat.Gid}, nil //nolint:unconvert // narrower on some machines
}

// Names lists d in order.
func (d *Dir) Names() (names []string, err error) {
	if d == nil {
		return nil, nil
	}
	if _, err := unix.Seek(d.FD, 0, 0); err != nil {
		return nil, d.Fail("list", ".", err)
	}
	for buffer := make([]byte, 16<<10); ; {
		size, err := unix.Getdents(d.FD, buffer)
		if err != nil || size == 0 {
			slices.Sort(names)
			return names, d.Fail("list", ".", err)
		}
		_, _, names = unix.ParseDirent(buffer[:size], -1, names)
	}
}

// open gives the owner the permissions that it needs and lacks, and then returns
// the mode to put back.
func (d *Dir) open(name string, flags int, needed uint32) (fd int, lockedMode *uint32, err error) {
	flags |= unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY
	fd, err = unix.Openat(d.FD, name, flags|unix.O_NOFOLLOW, 0)
	if !errors.Is(err, unix.EACCES) {
		return fd, nil, d.Fail("open", name, err)
	}
	err = d.byHandle(name, func(path string, stat unix.Stat_t) error {
		if err := unix.Chmod(path, stat.Mode&^unix.S_IFMT|needed); err != nil {
			return unix.EACCES
		}
		lockedMode = new(stat.Mode &^ unix.S_IFMT)
		fd, err = unix.Open(path, flags, 0)
		return err
	})
	return fd, lockedMode, d.Fail("open", name, err)
}

// byHandle gives act a path that leads to the very file that was looked at.
func (d *Dir) byHandle(name string, act func(path string, stat unix.Stat_t) error) error {
	fd, err := unix.Openat(d.FD, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return unix.ELOOP
	}
	return act(paths.OfDescriptor(fd), stat)
}

// Chmod sets the permissions of what is not a link.
func (d *Dir) Chmod(name string, permissions uint32) error {
	return d.Fail("chmod", name, d.byHandle(name, func(path string, _ unix.Stat_t) error { return unix.Chmod(path, permissions) }))
}

// Sub opens a directory in d, even one whose owner may not list or enter it.
func (d *Dir) Sub(name string) (*Dir, error) {
	if len(d.path)+len(name) > 2*MaxPath {
		return nil, d.Fail("open", name, unix.ENAMETOOLONG)
	}
	fd, lockedMode, err := d.open(name, unix.O_RDONLY|unix.O_DIRECTORY, 0o500)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && stat.Mode&0o100 == 0 && os.Geteuid() != 0 && unix.Fchmod(fd, stat.Mode&^unix.S_IFMT|0o100) == nil {
		lockedMode = new(stat.Mode &^ unix.S_IFMT)
	}
	return &Dir{FD: fd, path: d.path + "/" + name, lockedMode: lockedMode}, nil
}

// At calls act with the directory that holds a path below d, and the path's last name.
func (d *Dir) At(path string, act func(parent *Dir, name string) error) error {
	first, rest, deeper := strings.Cut(path, "/")
	if first == ".." || first == "" {
		return d.Fail("open", path, unix.EINVAL)
	}
	if !deeper {
		return act(d, first)
	}
	if d.last != nil && d.last.path[len(d.path)+1:] == first {
		return d.last.At(rest, act)
	}
	if slash := strings.LastIndexByte(path, '/'); !d.isCursor {
		if parent := d.Reach(path[:slash]); parent != nil {
			defer parent.Close()
			return parent.At(path[slash+1:], act)
		}
	}
	sub, err := d.Sub(first)
	if err != nil {
		return err
	}
	if d.isCursor && sub.lockedMode == nil { // a mode is put back as soon as possible
		d.last.Close()
		d.last, sub.isCursor = sub, true
	} else {
		defer sub.Close()
	}
	return sub.At(rest, act)
}

// Reach opens a directory below d in one step, for its names but not for a list of them. It is nil
// if that takes more, as to unlock one or to name a fault.
func (d *Dir) Reach(path string) *Dir {
	// The dot takes permission to enter it.
	fd, err := unix.Openat2(d.FD, path+"/.", &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_BENEATH})
	if err != nil {
		return nil
	}
	return &Dir{FD: fd, path: d.path + "/" + path}
}

// IsMissing reports whether err says that a path leads nowhere without a link.
func IsMissing(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// openUnchanged opens anything to read, and leaves its mode as it was.
func (d *Dir) openUnchanged(name string) (int, error) {
	fd, lockedMode, err := d.open(name, unix.O_RDONLY, 0o400)
	if err == nil && lockedMode != nil {
		_ = unix.Fchmod(fd, *lockedMode) // its owner was just able to change it
	}
	return fd, err
}

// File opens a regular file to read, even one whose owner may not.
func (d *Dir) File(name string) (*os.File, error) {
	fd, err := d.openUnchanged(name)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = errors.New("it is no longer a regular file")
	}
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, 0) // keeps it out of Go's poller
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, d.Fail("open", name, err)
	}
	return os.NewFile(uintptr(fd), d.path+"/"+name), nil
}

// Readlink returns a link's text.
func (d *Dir) Readlink(name string) (string, error) {
	buffer := make([]byte, MaxPath)
	size, err := unix.Readlinkat(d.FD, name, buffer)
	return string(buffer[:max(size, 0)]), d.Fail("readlink", name, err)
}
