package lookup

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

func (e *entry) respell() { e.Path = asStored(e.Path) }

// asStored respells the last name of an existing path as its directory has it.
// Windows also answers to other cases and to short names such as GIT~1.
func asStored(path string) string {
	dir, name := filepath.Split(path)
	wide, err := windows.UTF16PtrFromString(path)
	if name == "" || err != nil {
		return filepath.FromSlash(path)
	}
	var found windows.Win32finddata
	search, err := windows.FindFirstFile(wide, &found)
	if err != nil {
		return path
	}
	_ = windows.FindClose(search)
	return dir + windows.UTF16ToString(found.FileName[:])
}
