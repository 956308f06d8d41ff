package lookup

import (
	"io"
	"os"
	"syscall"

	"zuno/pkg/internal/sys/safefile"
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

// List returns as much of a directory as can be read, and nothing for anything else.
func List(dir string) []os.DirEntry {
	entries, _ := os.ReadDir(dir)
	return entries
}

// content is what a file held when it was first read.
type content struct {
	text        string
	read, whole bool
}

// Read is [ReadSmall], once for each file, and also says whether that is all of a regular
// file. It reads only the one that [Resolver.Follow] finds, even if a link appears on the way.
func (r *Resolver) Read(path string) (text string, whole bool) {
	found, e := r.follow(path)
	if found.Info == nil || !found.Info.Mode().IsRegular() {
		return "", false
	}
	if !e.read && found.Info.Size() > 0 {
		start, whole := readStart(found.Path)
		e.content = content{text: string(start), read: start != nil, whole: whole}
	}
	return e.text, e.whole || found.Info.Size() == 0
}

// readThroughFile follows no link, and returns nil if it fails.
func readThroughFile(path string) (text []byte, whole bool) {
	file, size, err := safefile.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	text, err = io.ReadAll(io.LimitReader(file, min(size, maxSmall)))
	return text, err == nil && size <= maxSmall
}
