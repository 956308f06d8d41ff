package supervisor

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

// Orphans go to launchd, and kqueue says that a process forked but not what it
// made. So the process table is read after each fork and exit in a tree.
var trees struct {
	sync.Mutex
	lineage *lineage[wire.ID]
	queue   int
}

// The values of p_stat in sys/proc.h.
const (
	stateStopped = 4
	stateZombie  = 5
)

// scanPause keeps a build that forks all the time from costing a core.
const scanPause = 2 * time.Millisecond

// FollowTrees must succeed before a supervisor serves.
func FollowTrees() error {
	self, err := identify(os.Getpid())
	if err != nil {
		return err
	}
	if trees.queue, err = unix.Kqueue(); err != nil {
		return os.NewSyscallError("kqueue", err)
	}
	trees.lineage = newLineage[wire.ID](self.Session)
	go func() {
		for events := make([]unix.Kevent_t, 256); ; time.Sleep(scanPause) {
			if _, err := unix.Kevent(trees.queue, nil, events, nil); err != nil && !errors.Is(err, unix.EINTR) {
				return // ending a tree still reads the table
			}
			scan()
		}
	}()
	return nil
}

// follow makes pid the root of a command's tree.
func follow(pid int, id wire.ID) {
	trees.Lock()
	defer trees.Unlock()
	if process, err := identify(pid); err == nil {
		trees.lineage.add(process, id)
		watch(pid)
	}
}

// watch fails only for a process that has gone. Asking twice does no harm.
func watch(pid int) {
	change := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: unix.NOTE_FORK | unix.NOTE_EXIT}
	_, _ = unix.Kevent(trees.queue, []unix.Kevent_t{change}, nil, nil)
}

// scan returns the command of each living process that belongs to one.
func scan() map[int]wire.ID {
	trees.Lock()
	defer trees.Unlock()
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil
	}
	var table []processRow
	for i := range all {
		if process, err := identify(int(all[i].Proc.P_pid)); err == nil && all[i].Proc.P_stat != stateZombie {
			table = append(table, process)
		}
	}
	found := trees.lineage.update(table)
	for pid := range found {
		watch(pid)
	}
	return found
}

// identify is proc_pidinfo(PROC_PIDUNIQIDENTIFIERINFO), which x/sys lacks.
func identify(pid int) (processRow, error) {
	const callPIDInfo, uniqueIdentifiers = 2, 17
	var info struct {
		_            [16]byte
		id, parentID uint64
		_            [3]uint64
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDInfo, uintptr(pid), uniqueIdentifiers, 0, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if errno != 0 {
		return processRow{}, os.NewSyscallError("proc_info", errno)
	}
	session, err := unix.Getsid(pid)
	return processRow{PID: pid, Session: session, ID: info.id, ParentID: info.parentID}, os.NewSyscallError("getsid", err)
}

func everyProcess(signal syscall.Signal) bool { return taggedWith(0)(signal) }

// tagChildren has nothing to do: follow tags each command as it starts.
func tagChildren(wire.ID, uintptr) error { return nil }

// taggedWith is a command's tree, or for zero, all of them.
func taggedWith(id wire.ID) tree {
	return func(signal syscall.Signal) bool {
		var pids []int
		for pid, tag := range scan() {
			if id == 0 || tag == id {
				pids = append(pids, pid)
			}
		}
		return signalEach(pids, signal)
	}
}

func isStopped(pid int) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_stat == stateStopped
}
