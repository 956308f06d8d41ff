package safefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// pinDirs opens each directory on the way to dir, refusing links and junctions.
// Windows will not rename or delete one that is open this way.
func pinDirs(dir string, create bool) (release func(), err error) {
	release = func() {}
	if parent := filepath.Dir(dir); parent != dir {
		if release, err = pinDirs(parent, create); err != nil {
			return nil, err
		}
		if create {
			_ = os.Mkdir(dir, 0o777) // opening it reports any fault
		}
	}
	handle, err := open(dir)
	if err != nil {
		release()
		return nil, err
	}
	return func(outer func()) func() {
		return func() {
			_ = handle.Close()
			outer()
		}
	}(release), nil
}

func open(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|windows.O_FILE_FLAG_OPEN_REPARSE_POINT|windows.O_FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Mode()&(os.ModeSymlink|os.ModeIrregular) != 0 {
		return nil, errors.Join(ErrNotRegular, err, file.Close())
	}
	return file, nil
}

func openFile(_ *os.File, path string) (*os.File, error) {
	release, err := pinDirs(filepath.Dir(path), false)
	if err != nil {
		return nil, err
	}
	defer release()
	return open(path)
}

// Replace gives the file this content in one step. It creates missing directories.
func Replace(path string, content io.Reader) error {
	release, err := pinDirs(filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer release()
	file, err := os.CreateTemp(filepath.Dir(path), ".zuno-write-")
	if err != nil {
		return err
	}
	if err = writeAndSync(file, content); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// Rename moves a file, a directory or a link itself.
func Rename(from, to string) error {
	for _, path := range [...]string{from, to} {
		release, err := pinDirs(filepath.Dir(path), false)
		if err != nil {
			return err
		}
		defer release()
	}
	return os.Rename(from, to)
}

// MakeDir creates a directory and its missing parents.
func MakeDir(path string) error { return os.MkdirAll(path, 0o777) }

// ReplaceIn is not for Windows.
func ReplaceIn(*os.File, string, io.Reader) error { return errors.ErrUnsupported }

// RemoveEmptyDir is not for Windows.
func RemoveEmptyDir(string) error { return errors.ErrUnsupported }

// Symlink is not for Windows.
func Symlink(string, string) error { return errors.ErrUnsupported }

// Chmod is not for Windows.
func Chmod(string, os.FileMode) error { return errors.ErrUnsupported }
