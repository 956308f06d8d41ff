package named

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// holderTitle is the holder's argv[0], by which it knows its part.
const holderTitle = "zuno (holder)"

// IsHolder reports whether [Launch] started this process.
func IsHolder() bool { return os.Args[0] == holderTitle }

// Launch runs this program again in the background, with the same arguments, to call
// [Hold]. It shows what that prints until it is ready or has failed.
func Launch() (exitCode int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	// A pipe or lock that the holder inherited would stay open for as long as it lives.
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return 0, err
	}
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	holder := &exec.Cmd{Path: self, Args: append([]string{holderTitle}, os.Args[1:]...), SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	ready, readyErr := holder.StdoutPipe()
	messages, messagesErr := holder.StderrPipe()
	if err := errors.Join(readyErr, messagesErr); err != nil {
		return 0, err
	}
	if err := holder.Start(); err != nil {
		return 0, err
	}
	_, _ = io.Copy(os.Stderr, messages) // there is nowhere left to report to
	if n, _ := ready.Read(make([]byte, 1)); n > 0 {
		return 0, nil
	}
	if err := holder.Wait(); holder.ProcessState.ExitCode() <= 0 {
		return 0, policy.Errorf(policy.HelperFailed, "the sandbox's holder ended before it was ready: %v", err).Hint("try again")
	}
	return holder.ProcessState.ExitCode(), nil
}

// detach tells [Launch] that the sandbox is ready. It fails if that has been killed.
func detach() error {
	null, err := unix.Open(os.DevNull, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: os.DevNull, Err: err}
	}
	defer wire.CloseAll(null)
	_, err = unix.Write(1, []byte{'\n'})
	return errors.Join(err, unix.Dup3(null, 1, 0), unix.Dup3(null, 2, 0))
}
