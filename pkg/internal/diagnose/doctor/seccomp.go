package doctor

import (
	"encoding/json"
	"io"
	"math"
	"strings"
)

// ordinaryCalls is what shells, compilers and language runtimes use on amd64 and
// arm64. A container runtime skips the names that its machine lacks.
const ordinaryCalls = fileCalls + memoryCalls + processCalls + signalAndTimeCalls + communicationCalls + confinementCalls

const (
	fileCalls = `
		open openat openat2 creat close close_range dup dup2 dup3 fcntl flock ioctl lseek
		read readv pread64 preadv preadv2 readahead write writev pwrite64 pwritev pwritev2
		sendfile splice tee copy_file_range fadvise64 fallocate truncate ftruncate
		fsync fdatasync sync syncfs sync_file_range io_setup io_destroy io_submit io_cancel io_getevents
		stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
		getcwd chdir fchdir getdents getdents64 mkdir mkdirat rmdir mknod mknodat
		link linkat symlink symlinkat readlink readlinkat unlink unlinkat rename renameat renameat2
		umask chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes utimensat futimesat
		getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr
		listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr
		inotify_init inotify_init1 inotify_add_watch inotify_rm_watch`
	memoryCalls = `
		brk mmap munmap mremap mprotect madvise msync mincore membarrier memfd_create map_shadow_stack
		mlock mlock2 mlockall munlock munlockall pkey_alloc pkey_free pkey_mprotect`
	processCalls = `
		fork vfork execve execveat exit exit_group wait4 waitid pidfd_open prctl arch_prctl
		futex futex_waitv rseq set_robust_list set_tid_address restart_syscall
		getpid getppid gettid getpgid getpgrp setpgid getsid setsid capget capset
		getuid geteuid getresuid getgid getegid getresgid getgroups
		setuid setreuid setresuid setfsuid setgid setregid setresgid setfsgid setgroups
		getrlimit setrlimit prlimit64 getrusage getpriority setpriority ioprio_get ioprio_set
		sched_yield sched_getaffinity sched_setaffinity sched_getattr sched_setattr
		sched_getparam sched_setparam sched_getscheduler sched_setscheduler
		sched_get_priority_max sched_get_priority_min sched_rr_get_interval
		getcpu getrandom sysinfo uname`
	signalAndTimeCalls = `
		kill tkill tgkill pidfd_send_signal pause sigaltstack signalfd signalfd4
		rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend
		rt_sigtimedwait rt_sigqueueinfo rt_tgsigqueueinfo
		time times gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep
		alarm getitimer setitimer timer_create timer_delete timer_gettime timer_settime timer_getoverrun
		timerfd_create timerfd_gettime timerfd_settime`
	communicationCalls = `
		pipe pipe2 eventfd eventfd2 poll ppoll select pselect6
		epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
		socketpair bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt
		sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg
		shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
		mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr`
	// Without Landlock's calls, Zuno would take the kernel for an old one.
	confinementCalls = `
		seccomp landlock_create_ruleset landlock_add_rule landlock_restrict_self`
)

// Linux's numbers, which are the same on amd64 and arm64. The profile is printed
// on any system, so they cannot come from x/sys/unix.
const (
	enosys = 38

	afUnix, afInet, afInet6, afNetlink = 1, 2, 10, 16

	newMount, newCgroup, newUTS, newIPC = 1 << 17, 1 << 25, 1 << 26, 1 << 27
	newUser, newPID, newNet             = 1 << 28, 1 << 29, 1 << 30

	msReadOnly, msNoSUID, msNoDev, msNoExec = 1 << 0, 1 << 1, 1 << 2, 1 << 3
	msRemount, msBind, msRec, msSilent      = 1 << 5, 1 << 12, 1 << 14, 1 << 15
	msPrivate, msSlave, msMagic             = 1 << 18, 1 << 19, 0xc0ed0000
	mntDetach                               = 2
)

// seccompProfile is the part of the OCI format that Docker, Podman and Kubernetes
// all read. It names no architecture, which admits the machine's own alone.
type seccompProfile struct {
	DefaultAction string        `json:"defaultAction"`
	DefaultErrno  int           `json:"defaultErrnoRet"`
	Rules         []seccompRule `json:"syscalls"`
}

type seccompRule struct {
	Comment string      `json:"comment"`
	Names   []string    `json:"names"`
	Action  string      `json:"action"`
	Errno   int         `json:"errnoRet,omitempty"`
	Args    []maskedArg `json:"args,omitempty"`
}

// maskedArg holds if the argument's bits under Mask are Want.
type maskedArg struct {
	Index int    `json:"index"`
	Mask  uint32 `json:"value"`
	Want  uint32 `json:"valueTwo"`
	Op    string `json:"op"`
}

func masked(index int, mask, want uint32) maskedArg {
	return maskedArg{index, mask, want, "SCMP_CMP_MASKED_EQ"}
}

func exactly(index int, want uint32) maskedArg { return masked(index, math.MaxUint32, want) }

func allow(comment, names string, args ...maskedArg) seccompRule {
	return seccompRule{Comment: comment, Names: strings.Fields(names), Action: "SCMP_ACT_ALLOW", Args: args}
}

func seccompRules() []seccompRule {
	const (
		sandbox      = newUser | newMount | newPID | newUTS | newIPC
		anyNamespace = sandbox | newNet | newCgroup
	)
	return []seccompRule{
		allow("ordinary programs", ordinaryCalls),
		allow("processes and threads, with no new namespace", "clone", masked(0, anyNamespace, 0)),
		// Said outright for runtimes that ignore defaultErrnoRet: glibc falls back only on ENOSYS.
		{Comment: "a filter cannot read its flags; programs fall back to clone", Names: []string{"clone3"}, Action: "SCMP_ACT_ERRNO", Errno: enosys},
		allow("Unix sockets", "socket", exactly(0, afUnix)),
		allow("IPv4", "socket", exactly(0, afInet)),
		allow("IPv6", "socket", exactly(0, afInet6)),
		allow("routing netlink, which lists interfaces and brings loopback up", "socket", exactly(0, afNetlink), exactly(2, 0)),
		allow("read the personality", "personality", exactly(0, math.MaxUint32)),
		allow("set the default personality", "personality", exactly(0, 0)),

		allow("bwrap: all of a sandbox's namespaces at once, with or without a network", "clone", masked(0, anyNamespace&^newNet, sandbox)),
		allow("bwrap: the inner user namespace of --disable-userns", "unshare", exactly(0, newUser)),
		allow("bwrap: stop mounts from spreading out", "mount", exactly(3, msRec|msSilent|msSlave)),
		allow("bwrap: cut the old root off", "mount", exactly(3, msRec|msSilent|msPrivate)),
		allow("bwrap: a new tmpfs, proc or devpts", "mount", masked(3, math.MaxUint32&^(msReadOnly|msNoDev|msNoExec), msNoSUID)),
		allow("bwrap: bind a path", "mount", exactly(3, msBind|msRec|msSilent)),
		allow("bwrap: bind the new root", "mount", exactly(3, msMagic|msBind|msRec|msSilent)),
		allow("bwrap: restrict a bind, keeping the flags that it has", "mount", masked(3, msRemount|msBind|msNoSUID, msRemount|msBind|msNoSUID)),
		allow("bwrap: enter the new root", "pivot_root"),
		allow("bwrap: drop the old root", "umount2", exactly(1, mntDetach)),

		allow("Zuno: join a sandbox's user namespace", "setns", exactly(1, newUser)),
		allow("Zuno: join its mount namespace", "setns", exactly(1, newMount)),
		allow("Zuno: make its mounts", "open_tree move_mount mount_setattr fsopen fsconfig fsmount"),
		allow("Zuno: connect for a command, before Linux 7.1", "pidfd_getfd process_vm_readv"),
		allow("Zuno: --ptrace allow; otherwise its own filter refuses these", "ptrace process_vm_writev"),
	}
}

// PrintSeccompProfile writes a container's seccomp profile: what ordinary programs
// need, and the namespace and mount calls with the flags that bwrap and Zuno give them.
// Any other call seems not to exist, so that programs try an older one.
func PrintSeccompProfile(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(seccompProfile{"SCMP_ACT_ERRNO", enosys, seccompRules()})
}
