package secret

import (
	"bytes"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Conceal keeps this process's variables from an unconfined child, which could
// read them in /proc. Go works from its own copy, so os.Getenv is unaffected.
func Conceal() error {
	if dumpable, _ := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); dumpable != 1 {
		return nil
	}
	stat, err := os.ReadFile("/proc/self/stat")
	if err != nil {
		return err
	}
	// Counted from the state, which follows the process's name.
	const envStart, envEnd = 47, 48
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= envEnd {
		return errors.New("/proc/self/stat does not locate the environment")
	}
	start, startErr := strconv.ParseInt(string(fields[envStart]), 10, 64)
	end, endErr := strconv.ParseInt(string(fields[envEnd]), 10, 64)
	if err := errors.Join(startErr, endErr); err != nil {
		return err
	}
	// The block is not Go's memory, so the kernel does the writing.
	zeros, err := os.Open("/dev/zero")
	if err != nil {
		return err
	}
	defer zeros.Close()
	for start < end {
		n, _, errno := unix.Syscall(unix.SYS_READ, zeros.Fd(), uintptr(start), uintptr(end-start))
		if errno != 0 || n == 0 {
			return os.NewSyscallError("erase the environment", errno)
		}
		start += int64(n)
	}
	// After this, only root can read the process's memory, which holds Go's copy.
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}
