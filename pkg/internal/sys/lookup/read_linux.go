package lookup

import (
	"golang.org/x/sys/unix"
)

// readStart is [readThroughFile] in four system calls, not about twenty.
func readStart(path string) (text []byte, whole bool) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{
		Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if err != nil { // a container's filter may lack the call
		return readThroughFile(path)
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return nil, false
	}
	text = make([]byte, min(stat.Size, maxSmall))
	for at := 0; at < len(text); {
		n, err := unix.Read(fd, text[at:])
		if n <= 0 && err != unix.EINTR {
			return text[:at], err == nil
		}
		at += max(n, 0)
	}
	return text, stat.Size <= maxSmall
}
