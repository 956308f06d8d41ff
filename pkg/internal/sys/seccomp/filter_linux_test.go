package seccomp

import (
	"testing"

	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// judge interprets a filter, so that the rules for older kernels are tested on
// any kernel. The black-box suite checks the installed filter.
func judge(t *testing.T, filter code, arch, number uint32, args []uint64) uint32 {
	t.Helper()
	words := [16]uint32{number, arch}
	for i, arg := range args {
		words[4+2*i], words[5+2*i] = uint32(arg), uint32(arg>>32)
	}
	var loaded uint32
	for at := 0; at < len(filter); at++ {
		switch step := filter[at]; step.Code {
		case unix.BPF_LD | unix.BPF_W | unix.BPF_ABS:
			loaded = words[step.K/4]
		case unix.BPF_ALU | unix.BPF_AND:
			loaded &= step.K
		case unix.BPF_RET:
			return step.K
		default:
			if loaded == step.K || (step.Code == unix.BPF_JMP|unix.BPF_JGE && loaded > step.K) {
				at += int(step.Jt)
			} else {
				at += int(step.Jf)
			}
		}
	}
	t.Fatal("the filter gave no verdict")
	return 0
}

func TestVerdicts(t *testing.T) {
	const key = 0x1122334455667788
	deny, open := Rules{}, Rules{Network: policy.NetworkAllow}
	old, warm := Rules{UnixSockets: ByListener, NoGroupSignals: true}, Rules{TagKey: key}
	brokered, tracing := old, Rules{Ptrace: policy.PtraceAllow}
	// Without a listener, all that would be asked is refused.
	old, deny, open = old.withoutListener(), deny.withoutListener(), open.withoutListener()
	for _, c := range []struct {
		name   string
		rules  Rules
		number uint32
		args   []uint64
		want   uint32
	}{
		{"read", deny, unix.SYS_READ, nil, allow},
		{"sendto", deny, unix.SYS_SENDTO, nil, allow},
		{"ptrace", open, unix.SYS_PTRACE, nil, refuse},
		{"userfaultfd", open, unix.SYS_USERFAULTFD, nil, refuse},
		{"x32", open, x32Bit | unix.SYS_READ, nil, refuse},
		{"TIOCSTI with high bits", open, unix.SYS_IOCTL, []uint64{0, 1<<32 | unix.TIOCSTI}, refuse},
		{"window size", deny, unix.SYS_IOCTL, []uint64{0, unix.TIOCGWINSZ}, allow},
		{"IP denied", deny, unix.SYS_SOCKET, []uint64{unix.AF_INET}, refuse},
		{"interfaces", deny, unix.SYS_SOCKET, []uint64{unix.AF_NETLINK, 0, unix.NETLINK_ROUTE}, allow},
		{"device events", deny, unix.SYS_SOCKET, []uint64{unix.AF_NETLINK, 0, unix.NETLINK_KOBJECT_UEVENT}, refuse},
		{"ptrace, explained", warm, unix.SYS_PTRACE, nil, hold},
		{"ptrace allowed", tracing, unix.SYS_PTRACE, nil, allow},
		{"bpf with ptrace allowed", tracing, unix.SYS_BPF, nil, hold},
		{"libuv's ring", warm, unix.SYS_IO_URING_SETUP, []uint64{libuvRing}, refuse},
		{"fork", warm, unix.SYS_CLONE, []uint64{uint64(unix.SIGCHLD)}, allow},
		{"user namespace", warm, unix.SYS_UNSHARE, []uint64{unix.CLONE_NEWUSER | unix.CLONE_NEWNS}, hold},
		{"connect, new kernel", warm, unix.SYS_CONNECT, nil, allow},
		{"connect, brokered", brokered, unix.SYS_CONNECT, nil, hold},
		{"stream, brokered", brokered, unix.SYS_SOCKET, []uint64{unix.AF_UNIX, unix.SOCK_STREAM | unix.SOCK_NONBLOCK}, allow},
		{"datagram, brokered", brokered, unix.SYS_SOCKET, []uint64{unix.AF_UNIX, unix.SOCK_DGRAM}, hold},
		{"raw, brokered", brokered, unix.SYS_SOCKET, []uint64{unix.AF_UNIX, unix.SOCK_RAW}, hold},
		{"stream, no listener", old, unix.SYS_SOCKET, []uint64{unix.AF_UNIX, unix.SOCK_STREAM}, refuse},
		{"set a limit by process ID", warm, unix.SYS_PRLIMIT64, []uint64{7, unix.RLIMIT_CPU, 8}, hold},
		{"change the tag by process ID", warm, unix.SYS_PRLIMIT64, []uint64{7, unix.RLIMIT_LOCKS, 8}, pretend},
		{"IP allowed", open, unix.SYS_SOCKET, []uint64{unix.AF_INET6}, allow},
		{"routes", open, unix.SYS_SOCKET, []uint64{unix.AF_NETLINK, 0, unix.NETLINK_ROUTE}, allow},
		{"netfilter", open, unix.SYS_SOCKET, []uint64{unix.AF_NETLINK, 0, unix.NETLINK_NETFILTER}, refuse},
		{"vsock", open, unix.SYS_SOCKET, []uint64{unix.AF_VSOCK}, refuse},
		{"Unix", deny, unix.SYS_SOCKET, []uint64{unix.AF_UNIX}, allow},
		{"Unix, old kernel", old, unix.SYS_SOCKET, []uint64{unix.AF_UNIX}, refuse},
		{"stream pair, old kernel", old, unix.SYS_SOCKETPAIR, []uint64{unix.AF_UNIX, unix.SOCK_STREAM | unix.SOCK_CLOEXEC}, allow},
		{"datagram pair, old kernel", old, unix.SYS_SOCKETPAIR, []uint64{unix.AF_UNIX, unix.SOCK_DGRAM}, refuse},
		{"raw pair, old kernel", old, unix.SYS_SOCKETPAIR, []uint64{unix.AF_UNIX, unix.SOCK_RAW}, refuse},
		{"TIPC pair", open, unix.SYS_SOCKETPAIR, []uint64{unix.AF_TIPC, unix.SOCK_STREAM}, refuse},
		{"kill 0", deny, unix.SYS_KILL, []uint64{0, 15}, allow},
		{"kill 0, old kernel", old, unix.SYS_KILL, []uint64{1 << 32, 15}, refuse},
		{"suspend, old kernel", old, unix.SYS_KILL, []uint64{0, uint64(unix.SIGTSTP)}, allow},
		{"kill one, old kernel", old, unix.SYS_KILL, []uint64{7, 15}, allow},
		{"read a limit of PID 1", deny, unix.SYS_PRLIMIT64, []uint64{1, unix.RLIMIT_CPU, 0}, allow},
		{"set a limit of PID 1", deny, unix.SYS_PRLIMIT64, []uint64{1, unix.RLIMIT_CPU, 1 << 32}, refuse},
		{"set own limit", warm, unix.SYS_PRLIMIT64, []uint64{0, unix.RLIMIT_CPU, 8}, allow},
		{"change the tag", warm, unix.SYS_PRLIMIT64, []uint64{0, unix.RLIMIT_LOCKS, 8, 0, key & 0xffffffff}, pretend},
		{"change the tag the old way", warm, unix.SYS_SETRLIMIT, []uint64{unix.RLIMIT_LOCKS, 8}, pretend},
		{"change the tag with the key", warm, unix.SYS_PRLIMIT64, []uint64{0, unix.RLIMIT_LOCKS, 8, 0, key}, allow},
	} {
		if got := judge(t, compile(c.rules), nativeArch(), c.number, c.args); got != c.want {
			t.Errorf("%s: verdict %#x, want %#x", c.name, got, c.want)
		}
	}
	if got := judge(t, compile(open), unix.AUDIT_ARCH_I386, 0, nil); got != unix.SECCOMP_RET_KILL_PROCESS {
		t.Errorf("foreign ABI: verdict %#x", got)
	}
}
