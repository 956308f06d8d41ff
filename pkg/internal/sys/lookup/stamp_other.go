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
