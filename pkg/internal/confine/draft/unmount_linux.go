package draft

import (
	"math"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/child"
)

// Unmount closes the top of an overlay, and calls endProcesses. Whoever lets go of an overlay
// last waits while the kernel syncs the draft's whole file system, so that is left to a child,
// which does nothing else. If there can be none, this process waits. The kernel logs a warning if
// the draft is mounted again meanwhile, though nothing can reach the old overlay.
func Unmount(top *os.File, endProcesses func()) {
	var pipe [2]int
	if unix.Pipe2(pipe[:], unix.O_CLOEXEC) == nil {
		defer unix.Close(pipe[1])
		l := holdUntilClosed(top.Fd(), uintptr(pipe[0]))
		if pid, err := l.Start(); err == nil {
			go func() {
				child.Wait(pid)
				runtime.KeepAlive(l)
			}()
		}
		_ = unix.Close(pipe[0])
	}
	_ = top.Close() // it only names a place
	endProcesses()
}

// holdUntilClosed keeps no other descriptor, or the reader of Zuno's output would wait too.
func holdUntilClosed(top, pipe uintptr) *child.List {
	l := new(child.List)
	low, high := min(top, pipe), max(top, pipe)
	for _, others := range [][2]uintptr{{0, low - 1}, {low + 1, high - 1}, {high + 1, math.MaxUint32}} {
		l.Add(child.Call{Number: unix.SYS_CLOSE_RANGE, Harmless: unix.EINVAL}, others[0], others[1]) // if there are none
	}
	l.Add(child.Call{Number: unix.SYS_CHDIR}, l.Text("/"))
	l.Add(child.Call{Number: unix.SYS_READ}, pipe, l.Text(""), 1)
	return l
}
