package tripwire

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/gitgrant"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/child"
	"zuno/pkg/internal/sys/dirlock"
	"zuno/pkg/policy"
)

// The sentinel's descriptors. Its stdin is a socket whose other end only Zuno has.
const (
	recordFD = 3 + iota
	helperFD
	markFD
	sentinelFDs
)

const (
	sentinelFlag = "--check-tripwires"
	helperPath   = "/proc/self/fd/4"
	// waiter costs a fraction of a Go program's start, which is paid only after a kill.
	// It leaves out Zuno's name, so that `pkill -f zuno` spares it.
	waiter = "read _; exec " + helperPath + " " + sentinelFlag
	// waiterDelay keeps even that cost out of the sandbox's start.
	waiterDelay = 10 * time.Millisecond
	// endWait bounds the wait for the sandbox to end, in milliseconds.
	endWait = 10_000
)

// Sentinel makes the check if this process is killed. PID 1 cannot: on a terminal it
// is in this process group, and it sees the sandbox's files, not the host's. So this
// is a process outside the sandbox, in a session of its own. A nil one does nothing.
type Sentinel struct {
	pid, lifeline, record int
	// calls is kept for as long as the child may read it.
	calls *child.List
	// apart means that it is known to be in its own session.
	apart bool
	// size is the record's.
	size int64
}

// Post starts a sentinel, which is not yet armed. If a command could make Zuno's own
// config directory, then no Zuno trusts that until the sentinel has gone.
func Post(w *Watch, helpers string) (*Sentinel, error) {
	path := filepath.Join(helpers, "zuno-shell")
	helper, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, client.HelperError(path, &os.PathError{Op: "open", Path: path, Err: err})
	}
	defer wire.CloseAll(helper)
	line, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	defer wire.CloseAll(line[0])
	mark := line[0]
	if w.absentConfig != "" {
		if mark, err = dirlock.Mark(w.absentConfig); err != nil {
			wire.CloseAll(line[1])
			return nil, err
		}
		defer wire.CloseAll(mark)
	}
	s := &Sentinel{lifeline: line[1]}
	if s.record, err = unix.MemfdCreate("tripwires", unix.MFD_CLOEXEC); err == nil {
		s.calls = sentinelCalls([...]int{line[0], line[0], line[0], recordFD: s.record, helperFD: helper, markFD: mark})
		s.pid, err = s.calls.Start()
	}
	if err != nil {
		wire.CloseAll(s.lifeline, s.record)
		return nil, &os.PathError{Op: "start", Path: path, Err: err}
	}
	return s, nil
}

// sentinelCalls leave this process's session, take their descriptors, say so, and become the waiter.
func sentinelCalls(files [sentinelFDs]int) *child.List {
	l := new(child.List)
	l.Add(child.Call{Number: unix.SYS_SETSID})
	l.Add(child.Call{Number: unix.SYS_PRCTL}, unix.PR_SET_NAME, l.Text("sh"))
	l.Add(child.Call{Number: unix.SYS_CHDIR}, l.Text("/"))
	l.Inherit(files[:]...)
	l.Add(child.Call{Number: unix.SYS_CLOSE_RANGE, Harmless: child.AnyError}, sentinelFDs, math.MaxUint32) // or else the exec closes Zuno's own
	l.Add(child.Call{Number: unix.SYS_WRITE, Harmless: unix.EPIPE}, 0, l.Text(""), 1)
	delay := unix.NsecToTimespec(waiterDelay.Nanoseconds())
	l.Add(child.Call{Number: unix.SYS_NANOSLEEP, Harmless: child.AnyError}, l.Point(unsafe.Pointer(&delay)))
	env := l.Texts(gitVariables()...)
	l.Add(child.Call{Number: unix.SYS_EXECVE, Harmless: child.AnyError}, l.Text("/bin/sh"), l.Texts("sh", "-c", waiter), env)
	l.Add(child.Call{Number: unix.SYS_EXECVE}, l.Text(helperPath), l.Texts(helperPath, sentinelFlag), env) // an image may have no shell
	return l
}

// gitVariables are those that say where the user's Git config is.
func gitVariables() (env []string) {
	for _, name := range [...]string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	return env
}

// Arm has w checked if this process dies, once the sandbox whose first process is init has ended.
func (s *Sentinel) Arm(w *Watch, init int) error {
	if s == nil {
		return nil
	}
	if !s.apart {
		if s.apart = awaitByte(s.lifeline); !s.apart {
			return policy.Errorf(policy.IOError, "the process that would check the workspace after a kill did not start").Hint("check the limit that `ulimit -n` shows")
		}
	}
	return os.NewSyscallError("note the protected names", s.add(w.record(init)))
}

// awaitByte is false if the other end is closed first.
func awaitByte(socket int) bool {
	for {
		if n, err := unix.Read(socket, make([]byte, 1)); !errors.Is(err, unix.EINTR) {
			return n == 1
		}
	}
}

// Note has a finding reported if this process dies. An empty one cancels those before it.
func (s *Sentinel) Note(report string) {
	if s != nil && s.size > 0 {
		_ = s.add(appendRows(nil, rowReport, entry{path: report})) // the repair is made either way
	}
}

func (s *Sentinel) add(text []byte) error {
	n, err := unix.Pwrite(s.record, text, s.size)
	if err == nil && n < len(text) {
		err = unix.EFBIG // nothing else cuts a write to memory short
	}
	if err != nil {
		_ = unix.Ftruncate(s.record, s.size)
		return err
	}
	s.size += int64(n)
	return nil
}

// Disarm undoes Arm.
func (s *Sentinel) Disarm() {
	if s != nil {
		s.size = 0
		_ = unix.Ftruncate(s.record, 0) // nothing keeps it from shrinking
	}
}

// Dismiss ends the sentinel, and waits until it has gone.
func (s *Sentinel) Dismiss() {
	if s == nil {
		return
	}
	_ = unix.Kill(s.pid, unix.SIGKILL) // it is this process's child
	child.Wait(s.pid)
	s.calls = nil
	wire.CloseAll(s.lifeline, s.record)
}

// Invoked reports whether args ask this program to make a sentinel's check.
func Invoked(args []string) bool { return len(args) == 1 && args[0] == sentinelFlag }

// Main makes that check, and returns the exit code.
func Main() int {
	awaitByte(unix.Stdin) // none comes, so this waits for Zuno's end
	text, _ := io.ReadAll(os.NewFile(recordFD, "tripwires"))
	w, init, reports := fromRecord(string(text))
	if w == nil {
		return 0
	}
	// PID 1 ends when Zuno does, and is gone only after every other process of the sandbox.
	if process, err := unix.PidfdOpen(init, 0); err == nil {
		for {
			if _, err := unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, endWait); !errors.Is(err, unix.EINTR) {
				break
			}
		}
	}
	// The check comes first, since the merge may wait for a lock.
	repairs, _ := w.Check()
	reports = AddNew(AddNew(reports, repairs), w.Replaced(true))
	if leaveUnreported(w.unreported, AddNew(reports, gitgrant.Resume(w.gitSession, w.workspace, w.isInReach).End())) != nil {
		return 1
	}
	return 0
}
