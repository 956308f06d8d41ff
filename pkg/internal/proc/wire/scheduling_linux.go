package wire

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const ioOfThread = 1 // IOPRIO_WHO_PROCESS

// OwnScheduling is that of this process's first thread. What cannot be read counts as the default.
func OwnScheduling() (s Scheduling) {
	pid := os.Getpid()
	if inverse, err := unix.Getpriority(unix.PRIO_PROCESS, pid); err == nil {
		s.Nice = 20 - inverse
	}
	policy, _, _ := unix.RawSyscall(unix.SYS_SCHED_GETSCHEDULER, uintptr(pid), 0, 0)
	if policy &^= unix.SCHED_RESET_ON_FORK; policy == unix.SCHED_BATCH || policy == unix.SCHED_IDLE {
		s.Policy = int(policy)
	}
	if io, _, errno := unix.RawSyscall(unix.SYS_IOPRIO_GET, ioOfThread, uintptr(pid), 0); errno == 0 && io>>13 != 0 { // class 0 follows Nice
		s.IO = int(io)
	}
	var cpus [128]byte
	if size, _, errno := unix.RawSyscall(unix.SYS_SCHED_GETAFFINITY, uintptr(pid), uintptr(len(cpus)), uintptr(unsafe.Pointer(&cpus))); errno == 0 {
		s.CPUs = string(cpus[:size])
	}
	return s
}

// Apply gives s to the calling thread, as far as the kernel lets it.
func (s Scheduling) Apply() {
	var priority int32
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, s.Nice)
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_SETSCHEDULER, 0, uintptr(s.Policy), uintptr(unsafe.Pointer(&priority)))
	_, _, _ = unix.RawSyscall(unix.SYS_IOPRIO_SET, ioOfThread, 0, uintptr(s.IO))
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_SETAFFINITY, 0, uintptr(len(s.CPUs)), uintptr(unsafe.Pointer(unsafe.StringData(s.CPUs))))
}
