// Package safefile reads and replaces a file at a path that has been checked and
// has no links in it. If a link has appeared on the way since, it fails instead
// of following, so a race cannot defeat the check.
package safefile

import (
	"errors"
	"io"
	"os"
)

// The ways in which a path can be refused.
var (
	ErrNotRegular = errors.New("it is not a regular file")
	ErrTooLarge   = errors.New("it is too large")
)

func readAll(file *os.File, limit int64) ([]byte, error) {
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, ErrNotRegular
	case info.Size() > limit:
		return nil, ErrTooLarge
	}
	// It may be growing, and an edit of a part would lose the rest.
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, ErrTooLarge
	}
	return content, err
}

// writeAndSync makes a new file whole and durable, ready to be renamed.
func writeAndSync(file *os.File, content []byte) error {
	_, err := file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}
