//go:build unix

package guard

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/supervisor"
	"zuno/pkg/internal/proc/wire"
)

func watchParent(pid int) (parentWatch, error) {
	own := pid == 0
	if own {
		if pid = os.Getppid(); pid == 0 {
			return 0, errors.New("the parent is outside this PID namespace; name a process with --parent")
		}
	}
	wasParent := pid == os.Getppid()
	watch, err := openWatch(pid)
	if err != nil && !errors.Is(err, unix.ESRCH) {
		return 0, fmt.Errorf("cannot watch process %d: %w", pid, err)
	}
	gone := err != nil || (wasParent && pid != os.Getppid()) || (own && adopted(pid))
	if !gone {
		if gone, err = watch.ended(false); err != nil {
			return 0, fmt.Errorf("cannot watch process %d: %w", pid, err)
		}
	}
	if gone {
		return 0, errors.New("the parent process is already gone")
	}
	return watch, nil
}

// adopted reports whether parent only took this process in as an orphan. A true
// parent shares its session, unless this process was given a new one.
func adopted(parent int) bool {
	own, _ := unix.Getsid(0)
	its, err := unix.Getsid(parent)
	return err == nil && own != os.Getpid() && own != its
}

// wait returns nil when the process has ended.
func (w parentWatch) wait() error {
	_, err := w.ended(true)
	return err
}

func supervise(socket int) error {
	runtime.LockOSThread()
	conn := wire.Inherit(socket)
	if err := keepDaemons(); err != nil {
		return err
	}
	setup, _, err := conn.ReceiveSetup()
	if err != nil {
		return err
	}
	supervisor.New(conn, setup, 0).Serve()
	return nil
}
