package broker

import (
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/seccomp"
	"zuno/pkg/policy"
)

// Broker answers one listener.
type Broker struct {
	listener seccomp.Listener
	rules    seccomp.Rules
	refused  func(thread int, refusal wire.Refusal)

	threads threads
	files   socketFiles
	// lastHolder is where an abstract socket was last found.
	lastHolder holder
	// latest is each thread's last connect.
	latest map[int32]attempt
	// waiting holds the blocking connects that could not end at once.
	waiting   []*connection
	nextRetry time.Time

	// draftMount is the ID of a draft's mount, and copying is held while a directory is copied into it.
	draftMount uint64
	copying    sync.Mutex
}

// New returns the broker for a filter. Call it before any command starts, once
// the mounts have been confirmed.
func New(listener seccomp.Listener, rules seccomp.Rules, mounts []wire.Mount) *Broker {
	b := &Broker{listener: listener, rules: rules}
	if rules.UnixSockets == seccomp.ByListener {
		b.threads, b.latest, b.files = threads{}, map[int32]attempt{}, newSocketFiles(mounts)
		listener.StayOnCPU()
	}
	for _, m := range mounts {
		if m.Overlay {
			b.draftMount = statAt(unix.AT_FDCWD, m.Path).Mnt_id
		}
	}
	return b
}

// FD is readable when a call waits.
func (b *Broker) FD() int { return int(b.listener) }

// Serve answers calls for ever. It tells refused of each refusal first, while the
// thread is still there to be looked at.
func (b *Broker) Serve(refused func(thread int, refusal wire.Refusal)) {
	b.refused = refused
	for turn := 0; ; turn++ {
		// The runtime preempts a goroutine that has not yielded for 10 ms, and then
		// polls every 20 µs for a while. That costs each call as much as its round trip.
		if turn%32 == 31 {
			runtime.Gosched()
		}
		b.tendWaiting()
		call, err := b.listener.Receive()
		if err == nil {
			b.answer(&call)
		} else if !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT) {
			time.Sleep(retryPause) // the kernel is short of memory
		}
	}
}

func (b *Broker) answer(call *seccomp.Call) {
	switch call.Number {
	case int32(seccomp.RenameAtCall()), unix.SYS_RENAMEAT2, int32(seccomp.RenameCall()):
		b.rename(call)
	case unix.SYS_CONNECT:
		b.connect(call)
	case unix.SYS_BIND:
		b.noteBind(call)
		b.listener.Resume(call) // any bind is allowed
	case unix.SYS_LISTEN:
		b.noteListen(call)
		b.listener.Resume(call) // and any listen
	case unix.SYS_PRLIMIT64:
		// Only the caller's own number is sure to stay its own: another process
		// could exit, and a new thread of PID 1 take its number. The number is in
		// a register, which no thread or tracer can change during the call.
		if pid := call.Int(0); pid == int(call.Thread) || isThreadOf(pid, int(call.Thread)) {
			b.listener.Resume(call)
		} else {
			b.refuse(call, unix.EPERM, wire.Refusal{Kind: wire.RefusedLimit})
		}
	case unix.SYS_CLONE, unix.SYS_UNSHARE:
		errno := unix.EPERM // the errors are the kernel's
		if call.Args[0]&unix.CLONE_NEWUSER != 0 {
			errno = unix.ENOSPC
		}
		b.refuse(call, errno, wire.Refusal{Kind: wire.RefusedNamespace})
	default:
		b.refuse(call, unix.EPERM, b.describe(call))
	}
}

func (b *Broker) refuse(call *seccomp.Call, errno unix.Errno, refusal wire.Refusal) {
	b.refused(int(call.Thread), refusal)
	b.listener.Answer(call, errno)
}

// describe names a call that the filter holds only to have it refused.
func (b *Broker) describe(call *seccomp.Call) wire.Refusal {
	name := "a system call"
	switch call.Number {
	case unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV:
		return wire.Refusal{Kind: wire.RefusedTrace}
	case unix.SYS_KILL:
		return wire.Refusal{Kind: wire.RefusedGroupSignal}
	case unix.SYS_SOCKET, unix.SYS_SOCKETPAIR:
		return b.describeSocket(call.Int(0))
	case unix.SYS_IO_URING_SETUP:
		name = "io_uring"
	case unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL:
		name = "the kernel's keyrings"
	case unix.SYS_SYSLOG:
		name = "the kernel's log"
	case unix.SYS_IOCTL:
		name = "terminal input injection"
	case unix.SYS_PIDFD_GETFD:
		name = "pidfd_getfd"
	case unix.SYS_BPF:
		name = "bpf"
	case unix.SYS_PERF_EVENT_OPEN:
		name = "perf_event_open"
	case unix.SYS_USERFAULTFD:
		name = "userfaultfd"
	}
	return wire.Refusal{Kind: wire.RefusedCall, Target: name}
}

func (b *Broker) describeSocket(family int) wire.Refusal {
	switch {
	case family == unix.AF_INET:
		return wire.Refusal{Kind: wire.RefusedSocket}
	case family == unix.AF_INET6:
		return wire.Refusal{Kind: wire.RefusedIPv6}
	case family == unix.AF_PACKET:
		return wire.Refusal{Kind: wire.RefusedCall, Target: "a packet socket"}
	case family == unix.AF_VSOCK:
		return wire.Refusal{Kind: wire.RefusedCall, Target: "vsock"}
	case b.rules.UnixSockets == seccomp.PairsOnly:
		return wire.Refusal{Kind: wire.RefusedUnixSocket}
	}
	return wire.Refusal{Kind: wire.RefusedDatagram}
}

// sharesNetwork reports whether abstract names are the host's too.
func (b *Broker) sharesNetwork() bool { return b.rules.Network == policy.NetworkAllow }

// errnoOf is zero for nil.
func errnoOf(err error) unix.Errno {
	errno, ok := errors.AsType[unix.Errno](err)
	if err != nil && !ok {
		return unix.EPERM
	}
	return errno
}
