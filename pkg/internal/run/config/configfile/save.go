package configfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/sys/atomicfile"
	"zuno/pkg/internal/sys/dirlock"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// SaveNativeBackend sets sandbox.backend to native in the global config file,
// and returns that file's path.
func SaveNativeBackend() (path string, err error) {
	if path, err = globalFile(); err != nil {
		return "", err
	}
	err = save(path, func(text string) (string, error) {
		return jsonc.Set(text, strings.Split(config.KeyBackend, "."), jsonc.Quote(policy.BackendNative.String()))
	})
	if err != nil && policy.AsError(err).Code == policy.IOError {
		err = policy.AsError(err).Hint("or set ZUNO_SANDBOX_BACKEND=native")
	}
	return path, err
}

// globalFile is the last of the global files to be read, which need not exist.
func globalFile() (string, error) {
	dir := paths.ConfigDir()
	if dir == "" {
		return "", policy.Errorf(policy.InvalidPath, "there is no home directory to keep a config file in").Hint("set HOME or XDG_CONFIG_HOME")
	}
	if later := filepath.Join(dir, fileNames[1]); exists(later) {
		return later, nil
	}
	return filepath.Join(dir, fileNames[0]), nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// save edits a file. Its permissions stay, as does any link to it. After an error, it is as it was.
func save(path string, edit func(text string) (string, error)) error {
	err := editLocked(path, edit)
	if _, typed := errors.AsType[*policy.Error](err); err != nil && !typed {
		return policy.Errorf(policy.IOError, "cannot save %s, which is unchanged: %v", path, err).Hint("check the free space and permissions there")
	}
	return err
}

func editLocked(path string, edit func(text string) (string, error)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	unlock, err := dirlock.Lock(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()

	target, text := path, ""
	var old fs.FileInfo
	if exists(path) {
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		if old, err = os.Stat(target); err != nil {
			return err
		}
		if text, old, err = readText(target, old); err != nil {
			return err
		}
	}
	edited, err := edit(text)
	if err != nil || edited == text {
		return syntaxError(path, err)
	}
	keepAccess := func(file *os.File) error {
		if old == nil {
			return nil
		}
		return errors.Join(copyOwner(file, old), file.Chmod(old.Mode().Perm()))
	}
	return atomicfile.Write(target, edited, keepAccess, (*os.File).Sync)
}
