package client

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// launcherCheck is how often a wait looks at whether the launcher is still there, in milliseconds.
const launcherCheck = 100

// Await waits for events on a socket whose other end the launcher and its child
// hold. A bwrap that dies just after it forks leaves that child waiting for ever,
// so then the child is killed.
func (l *Launch) Await(socket int, events int16) {
	for {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: events}}, launcherCheck); ready > 0 {
			return
		}
		var info unix.Siginfo
		if err := unix.Waitid(unix.P_PID, l.pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil); err != nil || info.Signo != 0 {
			l.killOrphan()
			_ = unix.Shutdown(socket, unix.SHUT_RDWR) // a read now returns, even if the child was not found
			return
		}
	}
}

// killOrphan knows the child by the wire, since nobody is left to report its PID.
func (l *Launch) killOrphan() {
	slots, _ := filepath.Glob("/proc/[0-9]*/fd/" + strconv.Itoa(l.wireSlot))
	for _, slot := range slots {
		process, _, _ := strings.Cut(strings.TrimPrefix(slot, "/proc/"), "/")
		if file, err := os.Readlink(slot); err == nil && file == "socket:["+strconv.FormatUint(l.wireInode, 10)+"]" {
			if pid, _ := strconv.Atoi(process); pid != os.Getpid() {
				_ = unix.Kill(pid, unix.SIGKILL) // it may just have gone
			}
		}
	}
}

// adoptInit is for a PID 1 that is about to exit. bwrap would only follow it, which
// takes its own time, so bwrap goes now and Zuno waits for PID 1 in its place.
func (l *Launch) adoptInit() {
	if isOnlyCommand && l.InitPID > 0 && unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil {
		l.adopted = unix.Kill(l.pid, unix.SIGKILL) == nil
	}
}

// OpenInside opens a directory as the launcher's child sees it. No command may have run yet.
func (l *Launch) OpenInside(dir string) (*os.File, error) {
	pid := strconv.Itoa(l.pid)
	children, err := os.ReadFile("/proc/" + pid + "/task/" + pid + "/children")
	if err != nil {
		return nil, err
	}
	return os.OpenFile("/proc/"+strings.TrimSpace(string(children))+"/root"+dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
}
