package main

import (
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// without takes a feature of the kernel away from a command and all its descendants.
func without(args []string) error {
	if args[0] == "listener" {
		return holdListener(args[1:])
	}
	filter := lookUp(map[string][]unix.SockFilter{
		"landlock":        lacking(unix.SYS_LANDLOCK_CREATE_RULESET),
		"pidfd_open":      lacking(unix.SYS_PIDFD_OPEN),
		"pidfd_getfd":     lacking(unix.SYS_PIDFD_GETFD),
		"seccomp":         lacking(unix.SYS_SECCOMP),
		"mount":           lacking(unix.SYS_MOUNT),
		"setns":           lacking(unix.SYS_SETNS),
		"file-limit":      denyingNewFileLimit(),
		"endless-poll":    failingEndlessPoll(),
		"user-namespaces": slices.Concat(lacking(unix.SYS_CLONE3), denyingNewUser(unix.SYS_CLONE), denyingNewUser(unix.SYS_UNSHARE)),
	}, args[0])
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	err := errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		asError(unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))))
	if err != nil {
		return err
	}
	return become(args[1:])
}

// holdListener runs a command under a filter that has the only listener, as some container runtimes' has.
func holdListener(argv []string) error {
	program := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	if _, err := unix.FcntlInt(fd, unix.F_SETFD, 0); err != nil {
		return err
	}
	return become(argv)
}

const (
	load                = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	firstArgumentOffset = 16
)

func lacking(call uint32) []unix.SockFilter {
	return []unix.SockFilter{
		{Code: load},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
}

// denyingNewUser is the rule that container runtimes apply by default.
func denyingNewUser(call uint32) []unix.SockFilter {
	return []unix.SockFilter{
		{Code: load},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 3},
		{Code: load, K: firstArgumentOffset},
		{Code: unix.BPF_JMP | unix.BPF_JSET, K: unix.CLONE_NEWUSER, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
}

// denyingNewFileLimit lets the limit on open files be read, but not set.
func denyingNewFileLimit() []unix.SockFilter {
	const resourceOffset, newLimitOffset = firstArgumentOffset + 8, firstArgumentOffset + 2*8
	return []unix.SockFilter{
		{Code: load},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_PRLIMIT64, Jf: 5},
		{Code: load, K: resourceOffset},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.RLIMIT_NOFILE, Jf: 3},
		{Code: load, K: newLimitOffset},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
}

// failingEndlessPoll fails ppoll when it has no timeout, so a watch can be armed but not kept.
func failingEndlessPoll() []unix.SockFilter {
	const timeoutOffset = firstArgumentOffset + 2*8
	return []unix.SockFilter{
		{Code: load},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_PPOLL, Jf: 3},
		{Code: load, K: timeoutOffset},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOMEM)},
	}
}

func as(args []string) error {
	uid, uidErr := strconv.Atoi(args[0])
	gid, gidErr := strconv.Atoi(args[1])
	if err := errors.Join(uidErr, gidErr); err != nil {
		return err
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(gid), syscall.Setuid(uid)); err != nil {
		return err
	}
	return become(args[2:])
}

func become(argv []string) error {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, argv, os.Environ())
}

func setcap(args []string) error {
	const revision2 = 0x02000000
	value, err := binary.Append(nil, binary.LittleEndian, [5]uint32{revision2, 1 << unix.CAP_NET_BIND_SERVICE})
	if err != nil {
		return err
	}
	return unix.Setxattr(args[0], "security.capability", value, 0)
}
