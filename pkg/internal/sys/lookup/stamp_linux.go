package lookup

import (
	"os"
	"syscall"
)

// stamp changes with a file. A command can set a modification time back, but not
// a change time.
type stamp struct {
	identity
	changed int64
}

func stampOf(info os.FileInfo) stamp { return stampFrom(info.Sys().(*syscall.Stat_t)) }

func stampAt(path string) stamp {
	var stat syscall.Stat_t
	_ = syscall.Lstat(path, &stat) // what has gone gets the zero stamp
	return stampFrom(&stat)
}

func stampFrom(stat *syscall.Stat_t) stamp {
	return stamp{identity{stat.Ino, stat.Mode, stat.Uid, stat.Gid}, stat.Ctim.Nano()}
}
