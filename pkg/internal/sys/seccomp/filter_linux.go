package seccomp

import (
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// Rules are what varies between one sandbox's filter and another's.
type Rules struct {
	Network policy.Network
	// NoUnixSockets is for kernels that cannot tell the command's own Unix
	// sockets from the host's. Connected pairs still work.
	NoUnixSockets bool
	// NoGroupSignals is for kernels that would let `kill 0` out of the sandbox.
	NoGroupSignals bool
	// TagKey, if not zero, lets only its holder change RLIMIT_LOCKS, which marks
	// each command's processes. It goes in prlimit's unused fifth argument.
	TagKey uintptr
}

// Supported reports whether there is a filter for this architecture.
func Supported() bool { return nativeArch() != 0 }

func nativeArch() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	}
	return 0
}

// Install binds the calling thread and its future children to the filter.
func Install(rules Rules) (Listener, error) {
	if rules.Network == policy.NetworkDeny {
		// An old kernel has no listeners, and an outer filter may hold the only
		// one. Then the explanation is lost, and not the refusal.
		if fd, err := install(compile(rules, unix.SECCOMP_RET_USER_NOTIF), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER); err == nil {
			return Listener(fd), nil
		}
	}
	_, err := install(compile(rules, refuse), 0)
	return NoListener, err
}

func install(filter code, flags uintptr) (uintptr, error) {
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	result, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, os.NewSyscallError("seccomp", errno)
	}
	return result, nil
}

const (
	allow  = unix.SECCOMP_RET_ALLOW
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	// pretend returns success without making the call.
	pretend = unix.SECCOMP_RET_ERRNO

	x32Bit         = 0x40000000
	socketTypeMask = 0xf
)

// compile ends a refused IPv4 socket with onIPv4. Many programs try IPv6 only to
// learn whether it exists.
func compile(rules Rules, onIPv4 uint32) code {
	return slices.Concat(
		// A program of another ABI could not even exit if its calls only failed.
		load(archOffset), unless(nativeArch(), verdict(unix.SECCOMP_RET_KILL_PROCESS)),
		load(numberOffset), whenAtLeast(x32Bit, verdict(refuse)),
		when(verdict(refuse),
			// Other processes' memory and descriptors.
			unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
			// io_uring makes sockets without passing this filter.
			unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
			// The keyrings and the kernel log are the host's.
			unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL, unix.SYS_SYSLOG,
			// Large parts of the kernel that builds do not need.
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD),
		when(slices.Concat(loadArg(1), when(verdict(refuse), unix.TIOCSTI, unix.TIOCLINUX, unix.TIOCSETD), verdict(allow)), unix.SYS_IOCTL),
		when(socket(rules, onIPv4), unix.SYS_SOCKET),
		when(socketPair(rules), unix.SYS_SOCKETPAIR),
		when(prlimit(rules), unix.SYS_PRLIMIT64),
		only(rules.TagKey != 0, when(slices.Concat(loadArg(0), when(verdict(pretend), unix.RLIMIT_LOCKS), verdict(allow)), unix.SYS_SETRLIMIT)),
		only(rules.NoGroupSignals, when(slices.Concat(
			loadArg(0), unless(0, verdict(allow)),
			// Editors suspend themselves with kill(0, SIGTSTP).
			loadArg(1), when(verdict(allow), 0, uint32(unix.SIGTSTP)), verdict(refuse)), unix.SYS_KILL)),
		verdict(allow),
	)
}

// socket filters by family alone: refusing operations on sockets would break
// event loops that talk to themselves.
func socket(rules Rules, onIPv4 uint32) code {
	return slices.Concat(
		loadArg(0),
		only(!rules.NoUnixSockets, when(verdict(allow), unix.AF_UNIX)),
		only(rules.Network != policy.NetworkDeny, slices.Concat(
			when(verdict(allow), unix.AF_INET, unix.AF_INET6),
			// Resolvers list interfaces, and ss lists sockets, through netlink.
			when(slices.Concat(loadArg(2), when(verdict(allow), unix.NETLINK_ROUTE, unix.NETLINK_SOCK_DIAG), verdict(refuse)), unix.AF_NETLINK))),
		when(verdict(onIPv4), unix.AF_INET),
		verdict(refuse),
	)
}

func socketPair(rules Rules) code {
	return slices.Concat(
		loadArg(0), unless(unix.AF_UNIX, verdict(refuse)),
		// One of a datagram pair can still send to any address.
		only(rules.NoUnixSockets, slices.Concat(
			loadArg(1), mask(socketTypeMask), when(verdict(allow), unix.SOCK_STREAM, unix.SOCK_SEQPACKET), verdict(refuse))),
		verdict(allow),
	)
}

// prlimit lets a process set only its own limits: a CPU limit would kill PID 1.
func prlimit(rules Rules) code {
	key := uint64(rules.TagKey)
	return slices.Concat(
		whenArgIs(2, 0, verdict(allow)),
		loadArg(0), unless(0, verdict(refuse)),
		only(key != 0, slices.Concat(
			whenArgIs(4, key, verdict(allow)),
			loadArg(1), when(verdict(pretend), unix.RLIMIT_LOCKS))),
		verdict(allow),
	)
}
