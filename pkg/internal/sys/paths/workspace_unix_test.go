//go:build unix

package paths

import (
	"errors"
	"os"
	"testing"
)

func TestASharedDirectoryIsNoTopLevel(t *testing.T) {
	top := t.TempDir()
	if err := errors.Join(os.Mkdir(top+"/.git", 0o755), os.Mkdir(top+"/project", 0o755)); err != nil {
		t.Fatal(err)
	}
	for mode, want := range map[os.FileMode]string{0o755: top, 0o777 | os.ModeSticky: top + "/project"} {
		if err := os.Chmod(top, mode); err != nil || Workspace(top+"/project") != want {
			t.Errorf("with mode %v: got %s, %v", mode, Workspace(top+"/project"), err)
		}
	}
}
