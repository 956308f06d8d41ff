package tree

import (
	"errors"
	"io"
	"iter"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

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
	return to.SetTime(newName, info.Modified)
}

// SetTime sets a name's modification time, in nanoseconds.
func (d *Dir) SetTime(name string, modified int64) error {
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(modified)}
	return d.Fail("set the time of", name, unix.UtimesNanoAt(d.FD, name, times, unix.AT_SYMLINK_NOFOLLOW))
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
	copyAttributes(int(source.Fd()), fd)
	return errors.Join(copyContent(target, source, info.Size), to.Fail("chmod", newName, unix.Fchmod(fd, info.Permissions())), target.Close())
}

// copyContent keeps the holes of a large file, which may be larger than the disk.
func copyContent(target, source *os.File, size int64) error {
	const small = 1 << 20
	if size <= small {
		_, err := io.CopyN(target, source, size)
		return err
	}
	for end := int64(0); end < size; {
		start, err := source.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break
		}
		hole, holeErr := source.Seek(start, unix.SEEK_HOLE)
		_, sourceErr := source.Seek(start, io.SeekStart)
		_, targetErr := target.Seek(start, io.SeekStart)
		if err = errors.Join(err, holeErr, sourceErr, targetErr); err != nil {
			return err
		}
		if _, err := io.CopyN(target, source, hole-start); err != nil {
			return err
		}
		end = hole
	}
	return target.Truncate(size)
}

// copyAttributes copies a file's ACL and the user's own extended attributes, as far as
// the other file system takes them. It leaves out an overlay's marks.
func copyAttributes(from, to int) {
	for name := range attributeNames(func(to []byte) (int, error) { return unix.Flistxattr(from, to) }) {
		if isCopied(name) {
			_ = unix.Fsetxattr(to, name, sized(func(to []byte) (int, error) { return unix.Fgetxattr(from, name, to) }), 0)
		}
	}
}

func isCopied(attribute string) bool {
	return attribute == "system.posix_acl_access" || (strings.HasPrefix(attribute, "user.") && !strings.HasPrefix(attribute, OverlayPrefix))
}

// ReadPlain fills content from one of this user's files. It reports whether that worked,
// and the file has no attribute but the system's own labels.
func (d *Dir) ReadPlain(name string, content []byte) bool {
	fd, err := unix.Openat(d.FD, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOATIME|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	for attribute := range attributeNames(func(to []byte) (int, error) { return unix.Flistxattr(fd, to) }) {
		if isCopied(attribute) || strings.HasPrefix(attribute, OverlayPrefix) || attribute == capabilities {
			return false
		}
	}
	size, _ := unix.Read(fd, content) // a failure is -1
	return size == len(content)
}

// OverlayPrefix starts the extended attributes that an unprivileged overlay keeps for itself.
const OverlayPrefix = "user.overlay."

const capabilities = "security.capability"

// Unmark takes an overlay's marks off a name. It reports whether only attributes that a copy
// would have are then left. A whiteout's mark stays.
func (d *Dir) Unmark(name string) bool {
	path := d.PathOf(name)
	for attribute := range attributeNames(func(to []byte) (int, error) { return unix.Llistxattr(path, to) }) {
		if mark, isMark := strings.CutPrefix(attribute, OverlayPrefix); attribute == capabilities || (isMark && (mark == "whiteout" || unix.Lremovexattr(path, attribute) != nil)) {
			return false
		}
	}
	return true
}

func attributeNames(list func([]byte) (int, error)) iter.Seq[string] {
	return strings.FieldsFuncSeq(string(sized(list)), func(r rune) bool { return r == 0 })
}

// sized makes a call that tells the size of its answer when it is given no room.
func sized(call func([]byte) (int, error)) (answer []byte) {
	size, _ := call(nil)
	if size > 0 {
		answer = make([]byte, size)
		size, _ = call(answer)
	}
	return answer[:max(size, 0)]
}

// Copy copies a name and all below it, with their owners where this user may give those.
func (d *Dir) Copy(name string, to *Dir, newName string) error {
	info, err := d.Stat(name)
	if err != nil || !info.Exists() {
		return err
	}
	if err := d.CopyOne(name, info, to, newName); err != nil {
		return err
	}
	// That takes away the setuid and setgid bits, so the permissions follow.
	_ = unix.Fchownat(to.FD, newName, int(info.user), int(info.group), unix.AT_SYMLINK_NOFOLLOW)
	if !info.IsDir() {
		if info.IsLink() {
			return nil
		}
		return to.Chmod(newName, info.Permissions())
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
