package supervisor

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

func everyProcess(signal syscall.Signal) bool {
	if os.Getpid() == 1 {
		return unix.Kill(-1, signal) == nil
	}
	return signalEach(descendants(), signal)
}

// Commands in a warm sandbox share their PID 1, and a daemon leaves its
// parent, group and session. What it cannot leave is a resource limit: so each
// command inherits its own value of RLIMIT_LOCKS, which Linux does not enforce
// and which the seccomp filter keeps it from changing.
const tagBase = 1 << 40

func tagChildren(id wire.ID, key uintptr) error {
	limit := unix.Rlimit{Cur: tagBase + uint64(id), Max: unix.RLIM_INFINITY}
	if _, _, errno := unix.RawSyscall6(unix.SYS_PRLIMIT64, 0, unix.RLIMIT_LOCKS, uintptr(unsafe.Pointer(&limit)), 0, key, 0); errno != 0 {
		return os.NewSyscallError("set the soft limit on file locks, whose hard limit must be unlimited", errno)
	}
	return nil
}

func taggedWith(id wire.ID) tree {
	return func(signal syscall.Signal) bool {
		var tagged []int
		for _, pid := range descendants() {
			var limit unix.Rlimit
			if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == tagBase+uint64(id) {
				tagged = append(tagged, pid)
			}
		}
		return signalEach(tagged, signal)
	}
}

func descendants() []int {
	var info unix.Siginfo
	if errors.Is(unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil), unix.ECHILD) {
		return nil
	}
	self := os.Getpid()
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == self {
			continue
		}
		parent := self // PID 1 is everyone's ancestor
		if self != 1 {
			_, parent = stateAndParent(pid)
		}
		children[parent] = append(children[parent], pid)
	}
	found := children[self]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

func isStopped(pid int) bool {
	state, _ := stateAndParent(pid)
	return state == 'T'
}

// stateAndParent returns zeros for a process that has gone.
func stateAndParent(pid int) (state byte, parent int) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name before the last ")" is the process's own text.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return 0, 0
	}
	parent, _ = strconv.Atoi(string(fields[1]))
	return fields[0][0], parent
}
