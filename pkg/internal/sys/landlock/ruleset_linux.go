package landlock

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Access is a set of rights to a file, or to everything below a directory.
type Access uint64

// The rights that Zuno grants. Listing and executing are left to the mounts.
const (
	Read    Access = unix.LANDLOCK_ACCESS_FS_READ_FILE
	Write   Access = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	Connect Access = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	// Change is for directories only.
	Change Access = unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
)

// Current is the running kernel's version.
func Current() ABI {
	version, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return ABI(version)
}

func (abi ABI) handled() Access {
	access := Read | Write | Change | Connect
	for _, feature := range [...]struct {
		since ABI
		right Access
	}{{Refer, unix.LANDLOCK_ACCESS_FS_REFER}, {Truncate, unix.LANDLOCK_ACCESS_FS_TRUNCATE}, {UnixSockets, Connect}} {
		if abi < feature.since {
			access &^= feature.right
		}
	}
	return access
}

// Ruleset denies every right that it is not told to allow. Its descriptor can
// be passed to another process, which may add to it.
type Ruleset struct {
	FD  int
	ABI ABI
}

// New returns an empty ruleset. abi must not be zero.
func New(abi ABI) (Ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: uint64(abi.handled())}
	if abi >= Scopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return Ruleset{}, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return Ruleset{FD: int(fd), ABI: abi}, nil
}

// Allow grants access to the file behind fd. Pipes and sockets need no rule.
func (r Ruleset) Allow(fd int, access Access) error {
	// An older kernel may deny none of it, and refuses an empty rule.
	if access &= r.ABI.handled(); access == 0 {
		return nil
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: uint64(access), Parent_fd: int32(fd)}
	_, _, errno := unix.RawSyscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.FD), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD {
		return os.NewSyscallError("landlock_add_rule", errno)
	}
	return nil
}

// AllowAt grants access to name in the directory dirFD, without following a
// link. What has vanished or is out of reach needs no rule.
func (r Ruleset) AllowAt(dirFD int, name string, access Access) error {
	fd, err := unix.Openat(dirFD, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if exhausted(err) {
		return &os.PathError{Op: "open", Path: name, Err: err}
	}
	if err != nil {
		return nil //nolint:nilerr // without a rule it stays unreadable
	}
	return errors.Join(r.Allow(fd, access), unix.Close(fd))
}

// Enforce binds the calling thread and its future children to r.
func (r Ruleset) Enforce() error {
	if _, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.FD), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

func exhausted(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM)
}
