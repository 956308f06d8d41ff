package paths

import (
	"os"
	"path/filepath"
	"syscall"

	"zuno/pkg/policy"
)

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// CurrentDir is the working directory, with no links in it.
func CurrentDir() (string, error) {
	dir, err := syscall.Getwd()
	if err != nil {
		return "", policy.Errorf(policy.InvalidPath, "the current directory is gone or unreachable: %v", err).
			Hint("change to a directory that exists")
	}
	return dir, nil
}

// Workspace is the Git top level that holds dir, unless that is the home
// directory, another user's, or a shared one such as /tmp. Otherwise it is dir itself.
//
// It only looks for .git: running git would run the repository's config.
func Workspace(dir string) string {
	for top := dir; ; top = filepath.Dir(top) {
		if git, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			info, err := os.Stat(top)
			if err != nil || !Mine(info) || !Mine(git) || Foreign(filepath.Join(top, ".git"), git) || isHome(info) || info.Mode()&os.ModeSticky != 0 {
				return dir
			}
			return top
		}
		if top == filepath.Dir(top) {
			return dir
		}
	}
}

func isHome(dir os.FileInfo) bool {
	home, err := os.Stat(Home())
	return err == nil && os.SameFile(dir, home)
}
