//go:build !linux

package lookup

import "os"

// Dir looks at many of a directory's entries.
type Dir struct{ path string }

// OpenDir returns one that the caller must close.
func OpenDir(path string) Dir { return Dir{path} }

// Close frees d.
func (Dir) Close() {}

func (d Dir) stampAt(name string) (stamp, error) {
	_, err := os.Lstat(Join(d.path, name))
	return stamp{}, err
}
