package sysmon

import (
	"os"
	"strconv"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// monitor is the thread that was made quiet, or zero.
var monitor atomic.Int64

// Quiet has the monitor wait for a free processor, until [RestoreAll]. It does nothing
// under a scheduling policy of the caller's, or if the thread is not found at once.
func Quiet() {
	if policy, _, _ := unix.RawSyscall(unix.SYS_SCHED_GETSCHEDULER, 0, 0, 0); policy != unix.SCHED_NORMAL {
		return
	}
	pid := os.Getpid()
	for thread := pid + 1; thread < pid+8; thread++ { // it is the first that the runtime makes
		if unix.Tgkill(pid, thread, 0) == nil {
			monitor.Store(int64(thread))
			setPolicy(thread, unix.SCHED_BATCH)
			return
		}
	}
}

// WasQuiet reports whether some thread may have the policy that [Quiet] gives, and pass it to a child.
func WasQuiet() bool { return monitor.Load() != 0 }

// RestoreAll undoes [Quiet], for the monitor and the threads that it has made since.
func RestoreAll() {
	if !WasQuiet() {
		return
	}
	setPolicy(int(monitor.Load()), unix.SCHED_NORMAL)
	threads, _ := os.ReadDir("/proc/self/task") // the rest would only wake a little later
	for _, entry := range threads {
		if thread, err := strconv.Atoi(entry.Name()); err == nil {
			setPolicy(thread, unix.SCHED_NORMAL)
		}
	}
}

// setPolicy keeps the thread's niceness. A failure costs only speed.
func setPolicy(thread, policy int) {
	var priority int32
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_SETSCHEDULER, uintptr(thread), uintptr(policy), uintptr(unsafe.Pointer(&priority)))
}
