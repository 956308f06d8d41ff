package client

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// fork blocks no signal: a guard that dies before it is ready leaves nothing.
func fork(program Program, attr *syscall.ProcAttr) (int, error) {
	return syscall.ForkExec(program.Path, program.Args, attr)
}

func namelessFile() (int, error) {
	file, err := os.CreateTemp("", "zuno-log-")
	if err != nil {
		return -1, err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return -1, err
	}
	return unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
}

// adoptInit has no launcher to spare.
func (*Launch) adoptInit() {}

// limits is empty: macOS cannot bound a process tree.
type limits struct{}

// Limit refuses every bound on memory or processes.
func (*Launch) Limit(asked policy.Limits, _ bool) (cgroupPath string, err error) {
	if asked.Memory > 0 || asked.PIDs > 0 {
		err = policy.Errorf(policy.UnsupportedPolicy, "macOS cannot limit a process tree").Hint("drop --memory and --pids")
	}
	return "", err
}

func (limits) describe(*wire.Setup) {}
func (limits) dir() *os.File        { return nil }
func (limits) release()             {}
func (limits) warnings() []string   { return nil }

// Await returns at once: a guard has no child that could hold the socket open.
func (*Launch) Await(int, int16) {}
