package supervisor

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

const waitOptions = syscall.WUNTRACED

func (s *Supervisor) spawn(m *wire.Start, stdio []int) (int, error) {
	if len(s.setup.Launcher) > 0 {
		return spawnConfined(s.setup.Launcher, m, stdio)
	}
	pid, err := forkExec(m, keepInherited(attributes(m, stdio)))
	if err == nil {
		follow(pid, m.ID)
	}
	return pid, err
}

// spawnConfined starts the launcher with nothing of the command's but its
// descriptors. The rest goes to [Become] inside the sandbox. So DYLD_ variables
// neither act on a helper nor are purged on the way, and the launcher's failure
// cannot pass for the command's exit code.
func spawnConfined(launcher []string, m *wire.Start, stdio []int) (int, error) {
	conn, socket, err := wire.Pair()
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	attr := attributes(m, stdio)
	attr.Dir, attr.Env, attr.Files = "/", nil, append(attr.Files, uintptr(socket))
	pid, err := syscall.ForkExec(launcher[0], slices.Concat(launcher, wire.SupervisorArgs(len(attr.Files)-1)), attr)
	wire.CloseAll(socket)
	if err != nil {
		return 0, &os.PathError{Op: "start", Path: launcher[0], Err: err}
	}
	follow(pid, m.ID)
	_ = conn.Send(m) // if it has gone, Receive says so
	reply, _, _ := conn.Receive()
	if _, ready := reply.(*wire.Ready); ready {
		// A successful exec closes the socket.
		if reply, _, _ = conn.Receive(); reply == nil {
			return pid, nil
		}
	}
	if failed, ok := reply.(*wire.Failed); ok {
		return 0, &failed.Err
	}
	return 0, policy.Errorf(policy.HelperFailed, "%s did not build the sandbox, so nothing ran", launcher[0]).Hint("run `zuno doctor`")
}

// Become takes one command on socket, and replaces this process with it. Only
// the descriptors below socket are the command's. If it cannot run, the other
// end is told why.
func Become(socket int) error {
	conn := wire.Inherit(socket)
	message, _, err := conn.Receive()
	m, ok := message.(*wire.Start)
	if !ok {
		return policy.Errorf(policy.HelperFailed, "no command came: %v", err).Hint("see zuno-shell --help")
	}
	if err := closeOnExecAbove(socket); err != nil {
		return err
	}
	if err := conn.Send(&wire.Ready{}); err != nil {
		return err
	}
	if err = unix.Chdir(m.Dir); err != nil {
		err = explain(m, m.Args[0], err)
	} else {
		err = execvp(m, func(program string, args []string) error { return syscall.Exec(program, args, m.Env) })
	}
	return conn.Send(&wire.Failed{Err: *policy.AsError(err)})
}

// closeOnExecAbove reads only names: os.ReadDir would stat each descriptor, and
// fail on a kqueue, such as Go's own.
func closeOnExecAbove(last int) error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > last {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// cleanUp removes the scratch directory, read-only subdirectories included.
func (s *Supervisor) cleanUp() {
	root, err := os.OpenRoot(s.setup.Scratch)
	if err != nil {
		return
	}
	defer root.Close()
	// What cannot be removed is left to the system's sweep of /tmp.
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(s.setup.Scratch)
}

func unblockSignals() {} // none were blocked

// networkFailures is empty: there is no private network to count them in.
type networkFailures struct{}

func readNetworkFailures() networkFailures            { return networkFailures{} }
func (networkFailures) refusalsSince() []wire.Refusal { return nil }

// reapIfQuick is for PID 1 alone.
func (*Supervisor) reapIfQuick() {}
