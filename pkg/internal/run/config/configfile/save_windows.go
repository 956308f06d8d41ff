package configfile

import (
	"io/fs"
	"os"
)

// copyOwner leaves the new file with its directory's access list.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
