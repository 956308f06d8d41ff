// Package safefile reads and replaces a file at a path that has been checked and
// has no links in it. If a link has appeared on the way since, it fails instead
// of following, so a race cannot defeat the check.
package safefile

import (
	"cmp"
	"errors"
	"io"
	"os"
)

// ErrNotRegular refuses a directory, a link, a pipe or a device.
var ErrNotRegular = errors.New("it is not a regular file")

// Open opens a regular file for reading.
func Open(path string) (file *os.File, size int64, err error) { return OpenIn(nil, path) }

// OpenIn is [Open] with top for the root directory, unless that is nil.
func OpenIn(top *os.File, path string) (file *os.File, size int64, err error) {
	if file, err = openFile(top, path); err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		return file, info.Size(), nil
	}
	_ = file.Close()
	return nil, 0, cmp.Or(err, ErrNotRegular)
}

// writeAndSync makes a new file whole and durable, ready to be renamed.
func writeAndSync(file *os.File, content io.Reader) error {
	_, err := io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
