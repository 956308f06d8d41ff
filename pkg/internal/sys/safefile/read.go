package safefile

import (
	"io"
	"syscall"
)

// Read returns a regular file as long as it was when opened, unless that is over the limit.
func Read(path string, limit int64) ([]byte, error) {
	file, size, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > limit {
		return nil, syscall.EFBIG
	}
	content := make([]byte, size)
	read, err := io.ReadFull(file, content)
	if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // never wrapped
		err = nil // it has just been cut short
	}
	return content[:read], err
}
