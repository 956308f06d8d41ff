package seccomp

import (
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// UnixSockets says what keeps the host's Unix sockets away.
type UnixSockets uint8

// The ways, from the best.
const (
	ByLandlock UnixSockets = iota // the filter need do nothing
	ByListener                    // it makes every connection; there are no datagram sockets
	PairsOnly                     // the only Unix sockets are connected stream pairs
)

// Rules are what varies between one sandbox's filter and another's.
type Rules struct {
	Network     policy.Network
	Ptrace      policy.Ptrace
	UnixSockets UnixSockets
	// NoGroupSignals is for kernels that would let `kill 0` out of the sandbox.
	NoGroupSignals bool
	// HoldRenames lets the listener act before each rename.
	HoldRenames bool
	// TagKey, if not zero, lets only its holder change RLIMIT_LOCKS, which marks
	// each command's processes. It goes in prlimit's unused fifth argument.
	TagKey uintptr

	// unheard means that there is no listener.
	unheard bool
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

// RenameCall is the number of rename(2), or of renameat2 where there is no such call.
func RenameCall() uint32 {
	if runtime.GOARCH == "amd64" {
		return 82
	}
	return unix.SYS_RENAMEAT2
}

// RenameAtCall is the same for renameat(2), which newer architectures have no name for.
func RenameAtCall() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return 264
	case "arm64":
		return 38
	}
	return unix.SYS_RENAMEAT2
}

// Install binds the calling thread and its future children to the filter.
//
// An outer filter may hold the only listener. Then refusals go unexplained, and
// [ByListener] becomes [PairsOnly].
func Install(rules Rules) (Listener, error) {
	if fd, err := install(compile(rules), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER); err == nil {
		return Listener(fd), nil
	}
	_, err := install(compile(rules.withoutListener()), 0)
	return NoListener, err
}

func (r Rules) withoutListener() Rules {
	if r.unheard = true; r.UnixSockets == ByListener {
		r.UnixSockets = PairsOnly
	}
	return r
}

// CanListen reports whether [Install] would get a listener.
func CanListen() bool {
	if mode, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); mode == 0 {
		return true
	}
	got := make(chan bool)
	go func() {
		runtime.LockOSThread()                               // for good, so that the filter ends with the thread
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // or else install fails
		fd, err := install(verdict(allow), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
		got <- err == nil && unix.Close(int(fd)) == nil
	}()
	return <-got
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

	// hold leaves the answer to the listener.
	hold = unix.SECCOMP_RET_USER_NOTIF

	x32Bit         = 0x40000000
	socketTypeMask = 0xf
	newNamespace   = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	// libuvRing is the size of the io_uring that libuv tries at every start, and does without.
	libuvRing = 256
)

// ask holds a call for the listener, and without one refuses it.
func (r Rules) ask() code {
	if r.unheard {
		return verdict(refuse)
	}
	return verdict(hold)
}

// compile asks about most of what it refuses, so that the refusal can be explained.
// It refuses outright what programs try only to learn whether it exists.
func compile(rules Rules) code {
	ask := rules.ask()
	return slices.Concat(
		// A program of another ABI could not even exit if its calls only failed.
		load(archOffset), unless(nativeArch(), verdict(unix.SECCOMP_RET_KILL_PROCESS)),
		load(numberOffset), whenAtLeast(x32Bit, verdict(refuse)),
		// A tracer gains nothing: the filter sees a call as the tracer left it, and PID 1 is not dumpable.
		only(rules.Ptrace != policy.PtraceAllow, when(ask, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV)),
		// io_uring makes sockets without passing this filter.
		when(slices.Concat(loadArg(0), when(verdict(refuse), libuvRing), ask), unix.SYS_IO_URING_SETUP),
		when(verdict(refuse), unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER),
		when(ask,
			// Other processes' descriptors.
			unix.SYS_PIDFD_GETFD,
			// The keyrings and the kernel log are the host's.
			unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL, unix.SYS_SYSLOG,
			// Large parts of the kernel that builds do not need.
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD),
		when(slices.Concat(loadArg(1), when(ask, unix.TIOCSTI, unix.TIOCLINUX, unix.TIOCSETD), verdict(allow)), unix.SYS_IOCTL),
		// The kernel refuses every new namespace here, also to clone3. This is only to explain that.
		only(!rules.unheard, when(slices.Concat(loadArg(0), mask(newNamespace), when(verdict(allow), 0), ask), unix.SYS_CLONE, unix.SYS_UNSHARE)),
		when(socket(rules), unix.SYS_SOCKET),
		when(slices.Concat(loadArg(0), unless(unix.AF_UNIX, verdict(refuse)), unixSocket(rules)), unix.SYS_SOCKETPAIR),
		only(rules.UnixSockets == ByListener, connections()),
		when(prlimit(rules), unix.SYS_PRLIMIT64),
		only(rules.HoldRenames && !rules.unheard, when(verdict(hold), RenameCall(), RenameAtCall(), unix.SYS_RENAMEAT2)),
		only(rules.TagKey != 0, when(slices.Concat(loadArg(0), when(verdict(pretend), unix.RLIMIT_LOCKS), verdict(allow)), unix.SYS_SETRLIMIT)),
		only(rules.NoGroupSignals, when(slices.Concat(
			loadArg(0), unless(0, verdict(allow)),
			// Editors suspend themselves with kill(0, SIGTSTP).
			loadArg(1), when(verdict(allow), 0, uint32(unix.SIGTSTP)), ask), unix.SYS_KILL)),
		verdict(allow),
	)
}

// socket filters by family alone: refusing operations on sockets would break
// event loops that talk to themselves.
func socket(rules Rules) code {
	networked := rules.Network != policy.NetworkDeny
	return slices.Concat(
		loadArg(0),
		only(rules.UnixSockets != PairsOnly, when(unixSocket(rules), unix.AF_UNIX)),
		only(networked, when(verdict(allow), unix.AF_INET, unix.AF_INET6)),
		// Programs list interfaces, and ss lists sockets, through netlink. It stays in its network namespace.
		when(slices.Concat(
			loadArg(2), when(verdict(allow), unix.NETLINK_ROUTE),
			only(networked, when(verdict(allow), unix.NETLINK_SOCK_DIAG)), verdict(refuse)), unix.AF_NETLINK),
		when(rules.ask(), unix.AF_INET, unix.AF_INET6, unix.AF_UNIX, unix.AF_PACKET, unix.AF_VSOCK),
		verdict(refuse),
	)
}

// unixSocket judges the type. A datagram socket, even one of a pair, can send to
// any address. The other types ignore or refuse an address on a message.
func unixSocket(rules Rules) code {
	if rules.UnixSockets == ByLandlock {
		return verdict(allow)
	}
	return slices.Concat(loadArg(1), mask(socketTypeMask), when(verdict(allow), unix.SOCK_STREAM, unix.SOCK_SEQPACKET), rules.ask())
}

// connections holds every connect, since a filter cannot see a socket's family,
// and the calls from which the listener learns which sockets are the command's.
func connections() code {
	return slices.Concat(
		when(verdict(hold), unix.SYS_CONNECT, unix.SYS_LISTEN),
		when(slices.Concat(
			loadArg(2), when(verdict(allow), unix.SizeofSockaddrInet4, unix.SizeofSockaddrInet6, unix.SizeofSockaddrNetlink),
			verdict(hold)), unix.SYS_BIND),
		// The listener could not connect for a process that is not dumpable.
		when(slices.Concat(
			loadArg(0), unless(unix.PR_SET_DUMPABLE, verdict(allow)),
			whenArgIs(1, 0, verdict(pretend)), verdict(allow)), unix.SYS_PRCTL),
	)
}

// prlimit lets a process set only its own limits: a CPU limit would kill PID 1.
// Only the listener can tell whether a process ID is the caller's.
func prlimit(rules Rules) code {
	key := uint64(rules.TagKey)
	return slices.Concat(
		whenArgIs(2, 0, verdict(allow)),
		only(key != 0, slices.Concat(
			whenArgIs(4, key, verdict(allow)),
			loadArg(1), when(verdict(pretend), unix.RLIMIT_LOCKS))),
		loadArg(0), when(verdict(allow), 0),
		rules.ask(),
	)
}
