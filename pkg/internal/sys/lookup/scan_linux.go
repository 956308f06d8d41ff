package lookup

import (
	"encoding/binary"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Scan visits a directory's entries with no allocation and no stat for each. A
// name lies in buffer, and is only valid during its visit.
func Scan(dir string, buffer []byte, visit func(name string, isDir bool)) error {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	const sizeAt, typeAt, nameAt = 16, 18, 19 // in struct linux_dirent64
	for {
		size, err := unix.Getdents(fd, buffer)
		if size <= 0 {
			return err
		}
		for rest := buffer[:size]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[sizeAt:]):] {
			length := 0
			for rest[nameAt+length] != 0 {
				length++
			}
			name, isDir := unsafe.String(&rest[nameAt], length), rest[typeAt] == unix.DT_DIR
			if rest[typeAt] == unix.DT_UNKNOWN { // some file systems do not say
				info, err := os.Lstat(Join(dir, name))
				isDir = err == nil && info.IsDir()
			}
			if name != "." && name != ".." {
				visit(name, isDir)
			}
		}
	}
}
