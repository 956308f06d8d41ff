package safefile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// A running command can put a link in the place of what a tripwire has just looked at.
func TestRepairsFollowNoLink(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, os.MkdirAll(top+"/real/below", 0o700), os.Symlink("real", top+"/link")); err != nil {
		t.Fatal(err)
	}
	for i, err := range []error{Chmod(top+"/link", 0o777), Chmod(top+"/link/below", 0o777), Symlink("x", top+"/link/new"), RemoveEmptyDir(top + "/link/below")} {
		if err == nil {
			t.Errorf("call %d went through the link", i)
		}
	}
	const want = os.ModeDir | os.ModeSticky | 0o750
	err = Chmod(top+"/real/below", want)
	if info, statErr := os.Lstat(top + "/real/below"); err != nil || statErr != nil || info.Mode() != want {
		t.Errorf("got %v, %v", info, errors.Join(err, statErr))
	}
}
