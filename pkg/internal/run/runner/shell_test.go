package runner

import (
	"os"
	"path/filepath"
	"testing"
)

func TestShell(t *testing.T) {
	dir := t.TempDir()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for name, program := range map[string]string{"dash": "/bin/sh", "fish": "/bin/sh", "bash": self, "sh": self, "other": self} {
		if err := os.Symlink(program, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"dash": filepath.Join(dir, "dash"), "fish": "/bin/sh", "bash": "/bin/bash", "zsh": "/bin/sh",
		"sh": "/bin/sh", "other": "/bin/bash", "zuno": "/bin/bash",
	} {
		t.Setenv("SHELL", filepath.Join(dir, name))
		if got := Shell(); got != want {
			t.Errorf("with SHELL=.../%s: got %s, want %s", name, got, want)
		}
	}
}
