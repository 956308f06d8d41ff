package pid1

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

const (
	// spareThreads is more than the supervisor ever has busy at once.
	spareThreads = 12
	// reserveDelay spares short commands the cost of those threads, where the
	// cap is too far off to be reached so soon.
	reserveDelay = 100 * time.Millisecond
)

// limitProcesses sets RLIMIT_NPROC, which the kernel counts for the sandbox's
// own user namespace.
func limitProcesses(setup *wire.Setup) error {
	if !setup.ProcessRlimit {
		return nil
	}
	var inherited unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &inherited); err != nil {
		return err
	}
	lowerTo := func(count uint64) error {
		return unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: min(count, inherited.Cur), Max: min(count, inherited.Max)})
	}
	if setup.PIDs == 0 {
		if inherited.Cur >= policy.DefaultPIDs { // a lower limit may have no room for them
			time.AfterFunc(reserveDelay, reserveThreads)
		}
		return lowerTo(policy.DefaultPIDs)
	}
	reserveThreads()
	own, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return err
	}
	// The host's root is exempt, whatever ID a container gives it. So try.
	if err := unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Max: inherited.Max}); err != nil {
		return err
	}
	if _, err := syscall.ForkExec("/dev/null/none", nil, nil); !errors.Is(err, syscall.EAGAIN) {
		return policy.Errorf(policy.UnsupportedPolicy, "this host cannot enforce the process limit (--pids): the kernel exempts this user from it").
			Hint("run Zuno as a user who is not root outside the container, or drop the limit")
	}
	return lowerTo(uint64(setup.PIDs) + uint64(len(own)))
}

// reserveThreads leaves the Go runtime with idle threads. It dies if it cannot
// make one, which it could not once a command has used the limit up.
func reserveThreads() {
	var held, released sync.WaitGroup
	held.Add(spareThreads)
	for range spareThreads {
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			held.Done()
			held.Wait()
		})
	}
	released.Wait()
	// This stops the world, and so waits for threads that are still being made.
	runtime.ReadMemStats(new(runtime.MemStats))
}
