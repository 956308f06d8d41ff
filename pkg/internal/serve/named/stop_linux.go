package named

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// stopPatience is how long a holder gets to close its sandbox. A killed one's ends too.
const stopPatience = 10 * time.Second

// Stop ends a sandbox, and returns once its processes are gone. Even with an error, it
// returns the warnings that the holder left.
func Stop(n Name) (warnings []string, err error) {
	r, err := n.openRecord(os.O_RDWR)
	if errors.Is(err, os.ErrNotExist) {
		return nil, n.missing()
	} else if err != nil {
		return nil, err
	}
	defer r.Close()
	if pid, held := r.holder(); !held {
		err = n.missing()
	} else if err := r.end(n, pid); err != nil {
		return nil, err
	}
	if locked, _ := r.lock(); locked { // otherwise it is gone, or the next holder's
		_, warnings = r.read()
		r.remove()
	}
	return warnings, err
}

func (r record) end(n Name, pid int) error {
	if pid <= 0 {
		return policy.Errorf(policy.PermissionDenied, "the sandbox %s belongs to another container or machine", n).Hint("stop it from there")
	}
	// Once this has a handle, the lock shows that it is to the right process.
	holder, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	for _, signal := range [...]os.Signal{unix.SIGTERM, unix.SIGKILL} {
		for sent, deadline := false, time.Now().Add(stopPatience); time.Now().Before(deadline); sent = true {
			if now, held := r.holder(); !held || now != pid {
				return nil
			}
			if !sent {
				if err := holder.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
					return policy.Errorf(policy.PermissionDenied, "cannot stop the sandbox %s: %v", n, err).Hint("stop it as the user who started it")
				}
				_ = holder.Signal(unix.SIGCONT) // in case it was stopped
			}
			time.Sleep(time.Millisecond)
		}
	}
	return policy.Errorf(policy.HelperFailed, "process %d, which holds the sandbox %s, does not end", pid, n).Hint("it may be waiting for a disk; try again later")
}
