package lookup

import (
	"io"
	"os"
	"syscall"
)

// maxSmall bounds a settings file that a repository or a command may have written.
const maxSmall = 1 << 20

// ReadSmall returns "" for anything but a regular file: a FIFO must not block.
// Nor must a link to one of the kernel's files, which all claim to be empty.
func ReadSmall(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return ""
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, maxSmall))
	return string(text)
}
