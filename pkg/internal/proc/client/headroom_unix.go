//go:build unix

package client

import (
	"math"
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// A plain confined run has about 35 descriptors and 16 threads and processes.
const (
	minDescriptors = 48
	minProcesses   = 32
)

// CheckHeadroom returns an error if this process's limits leave too little to run
// a command. Call it first: when Go's runtime cannot get a thread, or a descriptor
// for its poller, it ends the program with a dump that nothing can catch.
func CheckHeadroom() error {
	var files, processes unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &files) == nil && freeDescriptors(int(min(files.Cur, math.MaxInt32))) < minDescriptors {
		return policy.Errorf(policy.IOError, "the limit on open files leaves fewer than the %d descriptors that Zuno needs", minDescriptors).
			Hint("raise the hard limit that `ulimit -Hn` shows, or have the caller pass on fewer open files")
	}
	if unix.Getrlimit(unix.RLIMIT_NPROC, &processes) == nil && processes.Cur < minProcesses && os.Getuid() != 0 {
		return policy.Errorf(policy.IOError, "the limit on processes and threads is %d, and Zuno needs at least %d", processes.Cur, minProcesses).
			Hint("raise the limit that `ulimit -u` shows")
	}
	return nil
}

// freeDescriptors counts among those just below the limit, which are the last to be taken.
func freeDescriptors(limit int) (free int) {
	last := make([]unix.PollFd, min(limit, 2*minDescriptors))
	for i := range last {
		last[i] = unix.PollFd{Fd: int32(limit - 1 - i), Events: unix.POLLIN}
	}
	if _, err := unix.Poll(last, 0); err != nil {
		return len(last)
	}
	for _, descriptor := range last {
		if descriptor.Revents&unix.POLLNVAL != 0 {
			free++
		}
	}
	return free
}
