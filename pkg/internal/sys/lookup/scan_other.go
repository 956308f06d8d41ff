//go:build !linux

package lookup

import "os"

// Scan visits a directory's entries.
func Scan(dir string, _ []byte, visit func(name string, isDir bool)) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		visit(entry.Name(), entry.IsDir())
	}
	return err
}
