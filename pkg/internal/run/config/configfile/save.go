package configfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// SaveNativeBackend sets sandbox.backend to native in the global config file,
// and returns that file's path. The rest of the text stays, as do the file's
// permissions and any link to it. After an error, the file is as it was.
func SaveNativeBackend() (path string, err error) {
	dir := paths.ConfigDir()
	if dir == "" {
		return "", policy.Errorf(policy.InvalidPath, "there is no home directory to keep a config file in").Hint("set HOME or XDG_CONFIG_HOME")
	}
	path = filepath.Join(dir, fileNames[0])
	if later := filepath.Join(dir, fileNames[1]); exists(later) {
		path = later
	}
	err = save(path, config.KeyBackend, policy.BackendNative.String())
	if _, typed := errors.AsType[*policy.Error](err); err != nil && !typed {
		err = policy.Errorf(policy.IOError, "cannot save %s, which is unchanged: %v", path, err).
			Hint("check the free space and permissions there, or set ZUNO_SANDBOX_BACKEND=native")
	}
	return path, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func save(path, key, choice string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	unlock, err := lockDir(filepath.Dir(path))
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
	edited, err := jsonc.Set(text, strings.Split(key, "."), `"`+choice+`"`)
	if err != nil || edited == text {
		return syntaxError(path, err)
	}
	return replaceFile(target, edited, old)
}

// replaceFile gives path this text in one step. Old is what is there now, or nil.
func replaceFile(path, text string, old fs.FileInfo) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	if _, err = temp.WriteString(text); err == nil && old != nil {
		err = errors.Join(copyOwner(temp, old), temp.Chmod(old.Mode().Perm()))
	}
	if err == nil {
		err = temp.Sync()
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first failure is the one to report
	}
	return err
}
