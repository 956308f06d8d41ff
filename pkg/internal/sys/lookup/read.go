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

// ReadStart returns the first bytes of a file that a directory's entry calls regular, or "".
func ReadStart(path string, size int) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, size)
	n, _ := file.ReadAt(start, 0) // a FIFO refuses this
	return string(start[:n])
}

// List returns as much of a directory as can be read.
func List(dir string) []os.DirEntry {
	entries, _ := os.ReadDir(dir)
	return entries
}
