package box

import (
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/poller"
)

// outputPipe keeps the command's end out of Go's poller, whose thread would wake for it.
func outputPipe() (readEnd, writeEnd *os.File, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe2", err)
	}
	_, _ = unix.FcntlInt(uintptr(ends[0]), unix.F_SETFL, unix.O_NONBLOCK) // cannot fail on a pipe
	readEnd, writeEnd = os.NewFile(uintptr(ends[0]), "|0"), os.NewFile(uintptr(ends[1]), "|1")
	return readEnd, writeEnd, poller.Check(readEnd, writeEnd)
}
