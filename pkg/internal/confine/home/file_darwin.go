package home

import (
	"io/fs"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// openRegular also says where the file really is. It asks of the open file, so
// a link that changes meanwhile cannot deceive it.
func openRegular(path string) (*os.File, string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, "", fs.ErrInvalid
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, "", err
	}
	var realPath [unix.PathMax]byte
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), unix.F_GETPATH, uintptr(unsafe.Pointer(&realPath)))
	if info, err := file.Stat(); errno != 0 || err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, "", fs.ErrInvalid
	}
	return file, unix.ByteSliceToString(realPath[:]), nil
}
