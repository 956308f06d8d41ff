package lookup

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// MayBeBornAfter tells f from an earlier file that had the same inode, given that one's [File.ChangeTime].
func (f File) MayBeBornAfter(changed int64) bool {
	if f.ChangeTime() == changed {
		return false
	}
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, f.Path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return !f.IsDir() // a directory changes too often for that to be a sign
	}
	return stat.Btime.Sec*1e9+int64(stat.Btime.Nsec) > changed
}

// HasOtherNames reports whether f is a regular file with a hard link.
func (f File) HasOtherNames() bool {
	return f.Info != nil && f.Info.Mode().IsRegular() && f.Info.Sys().(*syscall.Stat_t).Nlink > 1
}
