//go:build unix

package configfile

import (
	"io/fs"
	"os"
	"syscall"
)

func copyOwner(file *os.File, old fs.FileInfo) error {
	stat := old.Sys().(*syscall.Stat_t)
	return file.Chown(int(stat.Uid), int(stat.Gid))
}
