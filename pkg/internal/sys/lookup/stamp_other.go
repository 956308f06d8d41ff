//go:build !linux

package lookup

import "os"

type stamp struct {
	identity
	changed int64
}

func stampOf(info os.FileInfo) stamp { return stamp{changed: info.ModTime().UnixNano()} }

// stampAt matches no stamp, so that every command lays the policy out afresh.
func stampAt(string) stamp { return stamp{identity: identity{inode: 1}} }

// MayBeBornAfter is false: only on Linux does protection go with the file, and not the name.
func (File) MayBeBornAfter(int64) bool { return false }

// HasOtherNames is false, for the same reason.
func (File) HasOtherNames() bool { return false }
