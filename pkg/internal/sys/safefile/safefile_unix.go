//go:build unix

package safefile

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// openDir walks to dir one name at a time, following no link. It starts from top, unless that is nil.
func openDir(top *os.File, dir string, create bool) (int, error) {
	const flags = searchOnly | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	from, start := unix.AT_FDCWD, "/"
	if top != nil {
		from, start = int(top.Fd()), "."
	}
	fd, err := unix.Openat(from, start, flags, 0)
	for name := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		if err != nil {
			break
		}
		parent := fd
		if fd, err = unix.Openat(parent, name, flags, 0); create && errors.Is(err, unix.ENOENT) {
			if err = unix.Mkdirat(parent, name, 0o777); err == nil || errors.Is(err, unix.EEXIST) {
				fd, err = unix.Openat(parent, name, flags, 0)
			}
		}
		_ = unix.Close(parent)
	}
	return fd, err
}

func openFile(top *os.File, path string) (*os.File, error) {
	dir, err := openDir(top, filepath.Dir(path), false)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(dir) }()
	// Opening a FIFO or a device can have an effect of its own.
	if _, err := statRegular(dir, filepath.Base(path)); err != nil {
		return nil, err
	}
	fd, err := unix.Openat(dir, filepath.Base(path), unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func statRegular(dir int, name string) (stat unix.Stat_t, err error) {
	if err = unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = ErrNotRegular
	}
	return stat, err
}

// Replace gives the file this content in one step, and keeps its permissions.
// It creates missing directories.
func Replace(path string, content io.Reader) error { return ReplaceIn(nil, path, content) }

// ReplaceIn is [Replace] with top for the root directory, unless that is nil.
func ReplaceIn(top *os.File, path string, content io.Reader) error {
	dir, err := openDir(top, filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(dir) }()
	name := filepath.Base(path)
	old, err := statRegular(dir, name)
	existed, mode := err == nil, uint32(0o666)
	if existed {
		// A rename would get around a file's own write permission.
		if mode = 0o600; old.Mode&0o200 == 0 {
			return unix.EACCES
		}
	} else if !errors.Is(err, unix.ENOENT) {
		return err
	}
	temporary := ".zuno-write-" + strconv.FormatUint(rand.Uint64(), 36)
	fd, err := unix.Openat(dir, temporary, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return err
	}
	if existed {
		_ = unix.Fchown(fd, int(old.Uid), int(old.Gid)) // kept where this user may
		err = unix.Fchmod(fd, uint32(old.Mode)&0o777)   //nolint:unconvert,nolintlint // narrower on macOS
	}
	if err = errors.Join(err, writeAndSync(os.NewFile(uintptr(fd), path), content)); err == nil {
		err = unix.Renameat(dir, temporary, dir, name)
	}
	if err != nil {
		_ = unix.Unlinkat(dir, temporary, 0)
	}
	return err
}

// Rename moves a file, a directory or a link itself.
func Rename(from, to string) error {
	return inParent(from, func(fromDir int, fromName string) error {
		return inParent(to, func(toDir int, toName string) error { return unix.Renameat(fromDir, fromName, toDir, toName) })
	})
}

// MakeDir creates a directory and its missing parents.
func MakeDir(path string) error {
	dir, err := openDir(nil, path, true)
	if err != nil {
		return err
	}
	return unix.Close(dir)
}

// inParent calls act with the directory that holds path, and path's name there.
func inParent(path string, act func(dir int, name string) error) error {
	dir, err := openDir(nil, filepath.Dir(path), false)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(dir) }()
	return act(dir, filepath.Base(path))
}

// RemoveEmptyDir removes a directory that holds nothing.
func RemoveEmptyDir(path string) error {
	return inParent(path, func(dir int, name string) error { return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) })
}

// Symlink makes a link at path.
func Symlink(target, path string) error {
	return inParent(path, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}

// Chmod sets a file's permissions, with a directory's set-group-ID and sticky bits.
func Chmod(path string, mode os.FileMode) error {
	bits := uint32(mode.Perm())
	if mode&os.ModeSetgid != 0 {
		bits |= unix.S_ISGID
	}
	if mode&os.ModeSticky != 0 {
		bits |= unix.S_ISVTX
	}
	return inParent(path, func(dir int, name string) error { return chmodAt(dir, name, bits) })
}
