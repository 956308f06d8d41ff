//go:build unix

package layout

import (
	"io/fs"
	"syscall"
)

// shortInode is as much of the number as Git's index keeps.
func shortInode(info fs.FileInfo) uint32 { return uint32(info.Sys().(*syscall.Stat_t).Ino) }
