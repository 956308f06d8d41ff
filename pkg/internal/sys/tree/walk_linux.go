package tree

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Walk visits a name and all below it, a directory before what is in it. The
// path that it gives counts from that name, whose own is "".
func (d *Dir) Walk(name string, visit func(path string, info Info)) error {
	return d.walk(name, "", visit)
}

func (d *Dir) walk(name, path string, visit func(string, Info)) error {
	info, err := d.Stat(name)
	if err != nil || !info.Exists() {
		return err
	}
	if visit(path, info); !info.IsDir() {
		return nil
	}
	return d.each(name, func(sub *Dir, child string) error { return sub.walk(child, path+"/"+child, visit) })
}

// each calls act for every name in a directory of d's.
func (d *Dir) each(name string, act func(sub *Dir, child string) error) error {
	sub, err := d.Sub(name)
	if err != nil {
		return err
	}
	defer sub.Close()
	children, err := sub.Names()
	for _, child := range children {
		if err == nil {
			err = act(sub, child)
		}
	}
	return err
}

// Fingerprint changes when something is edited, added or removed at or below a
// name, and is zero if nothing is there. It outlasts a rename and a [Dir.Copy].
// It leaves out the permissions of a directory at the top, which must be writable
// to be moved. It also returns the latest change time.
func (d *Dir) Fingerprint(name string) (fingerprint uint64, changed int64, err error) {
	hash := fnv.New64a()
	err = d.Walk(name, func(path string, info Info) {
		changed = max(changed, info.Changed)
		if info.IsDir() {
			if info.Size, info.Modified = 0, 0; path == "" {
				info.Mode = info.Type()
			}
		}
		_, _ = fmt.Fprintf(hash, "%s\x00%d %d %d\x00", path, info.Mode, info.Size, info.Modified) // a hash takes every write
		fingerprint = hash.Sum64() | 1
	})
	return fingerprint, changed, err
}

// Remove deletes a name and all below it, read-only directories included.
func (d *Dir) Remove(name string) error {
	err := unix.Unlinkat(d.FD, name, 0)
	if errors.Is(err, unix.EISDIR) {
		_ = d.Chmod(name, 0o700) // if that was needed, the rest fails
		if err = d.each(name, (*Dir).Remove); err != nil {
			return err
		}
		err = unix.Unlinkat(d.FD, name, unix.AT_REMOVEDIR)
	}
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return d.Fail("remove", name, err)
}

// Remove is [Dir.Remove] for a path.
func Remove(path string) error {
	parent, err := Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return parent.Remove(filepath.Base(path))
}

// CopyOne makes in to, under a new name, what info says is at name in d, with its
// permissions and time. A directory is made empty and open to its owner.
func (d *Dir) CopyOne(name string, info Info, to *Dir, newName string) (err error) {
	switch {
	case info.IsDir():
		return to.Fail("mkdir", newName, unix.Mkdirat(to.FD, newName, 0o700))
	case info.IsFile():
		err = d.copyFile(name, info, to, newName)
	case info.IsLink():
		var target string
		if target, err = d.Readlink(name); err == nil {
			err = to.Fail("link", newName, unix.Symlinkat(target, to.FD, newName))
		}
	default:
		if err = to.Fail("make", newName, unix.Mknodat(to.FD, newName, info.Mode, int(info.Device))); err == nil {
			err = to.Chmod(newName, info.Permissions())
		}
	}
	if err != nil {
		return err
	}
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(info.Modified)}
	return to.Fail("set the time of", newName, unix.UtimesNanoAt(to.FD, newName, times, unix.AT_SYMLINK_NOFOLLOW))
}

func (d *Dir) copyFile(name string, info Info, to *Dir, newName string) error {
	source, err := d.File(name)
	if err != nil {
		return err
	}
	defer source.Close()
	fd, err := unix.Openat(to.FD, newName, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return to.Fail("create", newName, err)
	}
	target := os.NewFile(uintptr(fd), to.path+"/"+newName)
	_, err = io.CopyN(target, source, info.Size)
	return errors.Join(err, to.Fail("chmod", newName, unix.Fchmod(fd, info.Permissions())), target.Close())
}

// Copy copies a name and all below it.
func (d *Dir) Copy(name string, to *Dir, newName string) error {
	info, err := d.Stat(name)
	if err != nil || !info.Exists() {
		return err
	}
	if err := d.CopyOne(name, info, to, newName); err != nil || !info.IsDir() {
		return err
	}
	made, err := to.Sub(newName)
	if err != nil {
		return err
	}
	defer made.Close()
	if err := d.each(name, func(sub *Dir, child string) error { return sub.Copy(child, made, child) }); err != nil {
		return err
	}
	return to.Chmod(newName, info.Permissions())
}

// SameMount reports whether a file can be renamed from one directory to the other.
func SameMount(a, b *Dir) bool {
	var first, second unix.Statx_t
	return unix.Statx(a.FD, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &first) == nil && unix.Statx(b.FD, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &second) == nil &&
		first.Mask&unix.STATX_MNT_ID != 0 && first.Mnt_id == second.Mnt_id && first.Dev_major == second.Dev_major && first.Dev_minor == second.Dev_minor
}
