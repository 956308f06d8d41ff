package wire

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// SealedCopy copies the supervisor's program into memory. Commands can open /proc/PID/exe of
// any process that runs it but PID 1, and through the real file they could change its modes.
func SealedCopy(path string) (*os.File, error) {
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
