package layout

import "io/fs"

func shortInode(fs.FileInfo) uint32 { return 0 }
