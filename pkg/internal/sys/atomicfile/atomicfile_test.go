package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedWriteLeavesOnlyTheOldText(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if err := Write(path, "old", (*os.File).Sync); err != nil {
		t.Fatal(err)
	}
	err := Write(path, "new", func(*os.File) error { return fs.ErrPermission }, (*os.File).Sync)
	text, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); !errors.Is(err, fs.ErrPermission) || string(text) != "old" || len(entries) != 1 {
		t.Errorf("got %v, the text %q and the entries %v", err, text, entries)
	}
}
