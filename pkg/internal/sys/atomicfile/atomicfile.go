// Package atomicfile changes a file so that others see all of the old text or all of the new.
// It follows links on the way there, unlike package safefile.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Write replaces path with a file of mode 600. Each of finish may change or sync that first.
func Write(path, text string, finish ...func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	for _, step := range finish {
		if err == nil {
			err = step(file)
		}
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first failure is the one to report
	}
	return err
}

// TryLock makes a lock file as Git does: there must be none.
func TryLock(path string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// Lock is a [TryLock] that waits a little, since editors take Git's locks for moments.
func Lock(path string, mode fs.FileMode) (*os.File, error) {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		file, err := TryLock(path, mode)
		if !errors.Is(err, fs.ErrExist) || time.Now().After(deadline) {
			return file, err
		}
	}
}
