package bwrap

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/policy"
)

// openHelper opens PID 1's program, whose directory may be invisible inside.
//
// In a warm sandbox other processes run it too, such as a script whose interpreter is
// /proc/self/exe. A command can open their /proc/PID/exe, which leads to the host's own
// mount of the file. So one that this user could change is not run, but a copy.
func openHelper(path string, warm bool) (*os.File, error) {
	if !warm || isOutOfReach(path) {
		return os.OpenFile(path, unix.O_PATH, 0)
	}
	program, err := sealedCopy(path)
	if errors.Is(err, unix.EFBIG) {
		err = policy.Errorf(policy.IOError, "cannot copy %s into memory, out of the commands' reach: %v", path, unix.EFBIG).
			Hint("raise the limit that `ulimit -f` shows, or install Zuno as another user")
	}
	return program, err
}

func isOutOfReach(path string) bool {
	var file unix.Stat_t
	return unix.Stat(path, &file) == nil && int(file.Uid) != os.Geteuid() && unix.Access(path, unix.W_OK) != nil
}

func sealedCopy(path string) (*os.File, error) {
	original, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer original.Close()
	const flags = unix.MFD_CLOEXEC | unix.MFD_ALLOW_SEALING
	fd, err := unix.MemfdCreate("zuno-shell", flags|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // before Linux 6.3
		fd, err = unix.MemfdCreate("zuno-shell", flags)
	}
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	program := os.NewFile(uintptr(fd), "zuno-shell")
	if _, err = io.Copy(program, original); err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	}
	if err != nil {
		return nil, errors.Join(err, program.Close())
	}
	return program, nil
}
