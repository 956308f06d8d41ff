package mount

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/child"
)

// Script is a list of things to do in a [Namespace]. Its methods only add to the
// list, which [Script.Run] carries out once. Paths are the sandbox's, and no link
// in one is followed. It needs Linux 5.12.
type Script struct {
	list child.List
	// The arguments that most calls share.
	empty, noLinks uintptr
	// join is the call that [Script.Join] added, or 0.
	join Handle
}

// Handle stands for a descriptor that the script will have.
type Handle uintptr

// Restriction is a set of things that a mount refuses.
type Restriction uint64

// The restrictions.
const (
	ReadOnly  Restriction = unix.MOUNT_ATTR_RDONLY
	NoSetuid  Restriction = unix.MOUNT_ATTR_NOSUID
	NoDevices Restriction = unix.MOUNT_ATTR_NODEV
	NoExec    Restriction = unix.MOUNT_ATTR_NOEXEC
)

// The arguments of a call that are handles.
const first, second, third = child.First, child.Second, child.Third

// NewScript returns an empty script, with room for about this many mounts.
func NewScript(mounts int) *Script {
	s := &Script{list: child.List{Calls: make([]child.Call, 2, 8*mounts)}} // the first two join the namespace
	s.add("umask", unix.SYS_UMASK, 0, 0)
	s.empty = s.list.Text("")
	s.noLinks = s.list.Point(unsafe.Pointer(&unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}))
	return s
}

func (s *Script) add(path string, number uintptr, handles uint8, args ...uintptr) Handle {
	return Handle(s.list.Add(child.Call{Number: number, Results: handles, About: path}, args...))
}

func (s *Script) pathOf(h Handle) string { return s.list.Calls[h].About }

// Open returns a handle on whatever is at an absolute path by then.
func (s *Script) Open(path string) Handle {
	return s.add(path, unix.SYS_OPENAT2, 0, 0, s.list.Text(path), s.noLinks, unix.SizeofOpenHow)
}

// Close frees a handle's descriptor. Those that are left end with the script.
func (s *Script) Close(h Handle) { s.add(s.pathOf(h), unix.SYS_CLOSE, first, uintptr(h)) }

// Clone returns an unattached mount of a file, with the mounts below it.
func (s *Script) Clone(file Handle) Handle {
	return s.add(s.pathOf(file), unix.SYS_OPEN_TREE, first, uintptr(file), s.empty, unix.OPEN_TREE_CLONE|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
}

// CloneAlone is [Script.Clone] without the mounts below. The kernel refuses that
// if one of them is the host's.
func (s *Script) CloneAlone(file Handle) Handle {
	return s.add(s.pathOf(file), unix.SYS_OPEN_TREE, first, uintptr(file), s.empty, unix.OPEN_TREE_CLONE|unix.AT_EMPTY_PATH)
}

// New returns an unattached mount of a new file system. Its options are pairs of
// a name and a value, which is "" for a flag.
func (s *Script) New(fileSystem string, restrictions Restriction, options ...[2]string) Handle {
	context := s.add(fileSystem, unix.SYS_FSOPEN, 0, s.list.Text(fileSystem))
	for _, option := range append(options, [2]string{"source", fileSystem}) {
		kind, value := uintptr(unix.FSCONFIG_SET_FLAG), uintptr(0)
		if option[1] != "" {
			kind, value = unix.FSCONFIG_SET_STRING, s.list.Text(option[1])
		}
		s.add(fileSystem, unix.SYS_FSCONFIG, first, uintptr(context), kind, s.list.Text(option[0]), value)
	}
	s.add(fileSystem, unix.SYS_FSCONFIG, first, uintptr(context), unix.FSCONFIG_CMD_CREATE)
	made := s.add(fileSystem, unix.SYS_FSMOUNT, first, uintptr(context), 0, uintptr(restrictions))
	s.Close(context)
	return made
}

// Refresh has the file system that is mounted at a path forget the names that it has
// looked up, but for those in use. The kernel does that at any change of options.
func (s *Script) Refresh(path string) {
	context := s.add(path, unix.SYS_FSPICK, first, uintptr(s.Open(path)), s.empty, unix.FSPICK_EMPTY_PATH)
	s.add(path, unix.SYS_FSCONFIG, first, uintptr(context), unix.FSCONFIG_CMD_RECONFIGURE)
}

// Restrict adds restrictions to one mount.
func (s *Script) Restrict(mount Handle, restrictions Restriction) {
	s.change(mount, unix.MountAttr{Attr_set: uint64(restrictions)}, 0)
}

// Allow takes restrictions off one mount, if a script put them there.
func (s *Script) Allow(mount Handle, restrictions Restriction) {
	s.change(mount, unix.MountAttr{Attr_clr: uint64(restrictions)}, 0)
}

// RestrictAll adds restrictions to a mount and all below it.
func (s *Script) RestrictAll(mount Handle, restrictions Restriction) {
	s.change(mount, unix.MountAttr{Attr_set: uint64(restrictions)}, unix.AT_RECURSIVE)
}

// Freeze is [Script.RestrictAll] that also keeps out what the host mounts there later,
// which would not have the restrictions.
func (s *Script) Freeze(mount Handle, restrictions Restriction) {
	s.change(mount, unix.MountAttr{Attr_set: uint64(restrictions), Propagation: unix.MS_PRIVATE}, unix.AT_RECURSIVE)
}

func (s *Script) change(mount Handle, attributes unix.MountAttr, flags uintptr) {
	change := s.list.Point(unsafe.Pointer(&attributes))
	changed := s.add(s.pathOf(mount), unix.SYS_MOUNT_SETATTR, first, uintptr(mount), s.empty, unix.AT_EMPTY_PATH|flags, change, unix.MOUNT_ATTR_SIZE_VER0)
	// A reader holds a mount writable while it sets an access time, as a starting PID 1 does in /proc.
	s.list.Calls[changed].Passing = unix.EBUSY
}

// Attach puts an unattached mount at a path that exists.
func (s *Script) Attach(mount Handle, path string) {
	target := s.Open(path)
	s.add(path, unix.SYS_MOVE_MOUNT, first|third, uintptr(mount), s.empty, uintptr(target), s.empty, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
	s.Close(target)
}

// Detach takes off the mount at a path, if there is one.
func (s *Script) Detach(path string) {
	s.Enter(filepath.Dir(path))
	detached := s.add(path, unix.SYS_UMOUNT2, 0, s.list.Text(filepath.Base(path)), unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
	s.list.Calls[detached].Harmless = unix.EINVAL
}

// Enter makes a directory the one from which a file system's options count.
func (s *Script) Enter(path string) {
	dir := s.Open(path)
	s.add(path, unix.SYS_FCHDIR, first, uintptr(dir))
	s.Close(dir)
}

// Make creates a directory or an empty file, as mode says, unless something is
// there. Its parent must exist.
func (s *Script) Make(path string, mode os.FileMode) {
	parent := s.Open(filepath.Dir(path))
	s.MakeIn(parent, filepath.Base(path), mode)
	s.Close(parent)
}

// MakeIn is [Script.Make] in a directory, which need not be attached yet.
func (s *Script) MakeIn(dir Handle, name string, mode os.FileMode) {
	number, kind := uintptr(unix.SYS_MKNODAT), uintptr(unix.S_IFREG)
	if mode.IsDir() {
		number, kind = unix.SYS_MKDIRAT, 0
	}
	made := s.add(s.pathOf(dir)+"/"+name, number, first, uintptr(dir), s.list.Text(name), kind|uintptr(mode.Perm()))
	s.list.Calls[made].Harmless = unix.EEXIST
}

// Write creates a file in a directory, which need not be attached yet.
func (s *Script) Write(dir Handle, name string, mode os.FileMode, content string) {
	file := s.add(name, unix.SYS_OPENAT, first, uintptr(dir), s.list.Text(name), unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, uintptr(mode.Perm()))
	s.add(name, unix.SYS_WRITE, first, uintptr(file), s.list.Point(unsafe.Pointer(unsafe.StringData(content))), uintptr(len(content)))
	s.Close(file)
}

// Symlink creates a link in a directory.
func (s *Script) Symlink(dir Handle, name, target string) {
	s.add(name, unix.SYS_SYMLINKAT, second, s.list.Text(target), uintptr(dir), s.list.Text(name))
}

// Join has the steps so far work on a copy of this process's mounts, which nothing else sees.
// Only those that follow are in the namespace.
func (s *Script) Join() { s.join = s.add("", 0, 0) }

// Error is the step at which a script stopped.
type Error struct {
	Path string
	Err  error
	// Moved means that the path is gone or has a link in it. Otherwise the fault is
	// not the path's.
	Moved bool
}

func (e *Error) Error() string { return e.Path + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Run carries the script out, up to the first failure, which is an [*Error].
func (s *Script) Run(ns Namespace) error {
	const joining = "the sandbox's namespaces"
	s.list.Calls[0] = child.Call{Number: unix.SYS_SETNS, Args: [5]uintptr{uintptr(ns.user), unix.CLONE_NEWUSER}, About: joining}
	s.list.Calls[1] = child.Call{Number: unix.SYS_SETNS, Args: [5]uintptr{uintptr(ns.mounts), unix.CLONE_NEWNS}, About: joining}
	if s.join > 0 {
		s.list.Calls[s.join], s.list.Calls[1] = s.list.Calls[1], child.Call{Number: unix.SYS_UNSHARE, Args: [5]uintptr{unix.CLONE_NEWNS}, About: joining}
	}
	done, err := s.list.Run()
	if err == nil {
		return nil
	}
	failed := s.list.Calls[done]
	errno, _ := errors.AsType[syscall.Errno](err)
	moved := errno == unix.ELOOP || errno == unix.ENOENT || errno == unix.ENOTDIR ||
		(errno == unix.EACCES && failed.Number == unix.SYS_OPENAT2) || (errno == unix.EINVAL && failed.Number == unix.SYS_MOVE_MOUNT)
	return &Error{Path: failed.About, Err: err, Moved: moved}
}
