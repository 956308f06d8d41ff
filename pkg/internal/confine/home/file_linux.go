package home

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/paths"
)

// openRegular also says where the file really is. It asks of the open file, so
// a link that changes meanwhile cannot deceive it, and it opens no device or FIFO.
func openRegular(path string) (file *os.File, realPath string, err error) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, "", err
	}
	handle := os.NewFile(uintptr(fd), path)
	defer handle.Close()
	// The kernel's files, some of which block, all claim to be empty.
	if info, err := handle.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, "", fs.ErrInvalid
	}
	self := paths.OfDescriptor(fd)
	if realPath, err = os.Readlink(self); err != nil {
		return nil, "", err
	}
	file, err = os.Open(self)
	return file, realPath, err
}
