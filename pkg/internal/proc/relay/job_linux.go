package relay

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

// Start begins to copy, and to pass on Ctrl-Z and changes of size.
func (t *Terminal) Start() {
	t.keys = make(chan os.Signal, 4)
	if signal.Notify(t.keys, syscall.SIGWINCH); !signal.Ignored(syscall.SIGTSTP) {
		signal.Notify(t.keys, syscall.SIGTSTP)
	}
	t.copySize()
	go func() {
		for caught := range t.keys {
			t.Deliver(caught.(syscall.Signal))
		}
	}()
	t.copiers.Go(t.copyOutput)
	t.copiers.Go(t.copyInput)
}

// Deliver gives a signal that a terminal sends to the whole of the job that is in front
// on the slave. It reports whether it did.
func (t *Terminal) Deliver(caught syscall.Signal) bool {
	switch caught {
	case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP:
		// Until the command has started, that is no job, or its session's leader.
		group, _ := wire.ForegroundGroup(t.master)
		session, _ := unix.IoctlGetInt(t.master, unix.TIOCGSID)
		return group > 0 && group != session && unix.IoctlSetInt(t.master, unix.TIOCSIG, int(caught)) == nil
	case syscall.SIGWINCH, syscall.SIGCONT:
		t.copySize()
	default:
	}
	return false
}

// Suspend stops this job, as the command has stopped, and returns once it is continued.
func (t *Terminal) Suspend() {
	time.Sleep(lookEvery) // for what an editor writes as it leaves the screen
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release()
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	defer wire.SetAction(unix.SIGTSTP, wire.SetAction(unix.SIGTSTP, wire.Action{}))
	_ = unix.Kill(0, unix.SIGTSTP) // this process at least is there
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // with no shell to continue it, a job is not stopped
		_ = unix.Kill(os.Getpid(), unix.SIGCONT)
	}
}

// Close shows the last output, and puts the real terminal back as it was. It reports
// whether a Ctrl-C went to the command alone, and not to the rest of this job.
func (t *Terminal) Close() (interrupted bool) {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	wire.CloseAll(t.ended[1])
	t.copiers.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release()
	return t.interrupted
}
