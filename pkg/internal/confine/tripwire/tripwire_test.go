//go:build unix

package tripwire

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/policy"
)

func TestWhatReplacedALinkIsKept(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("real", 0o755), os.Symlink("real", ".agents")); err != nil {
		t.Fatal(err)
	}
	l, err := layout.Resolve(policy.Policy{Workspace: "."})
	if err != nil {
		t.Fatal(err)
	}
	check := New(l).Check
	if reports, _ := check(); len(reports) != 0 {
		t.Fatalf("nothing changed, but got %q", reports)
	}
	if err := errors.Join(os.Remove(".agents"), os.MkdirAll(".agents/work", 0o755), os.Mkdir(".vscode", 0o755)); err != nil {
		t.Fatal(err)
	}
	reports, repaired := check()
	target, _ := os.Readlink(".agents")
	kept, _ := filepath.Glob(".agents.set-aside-*/work")
	if len(reports) != 2 || len(repaired) != 2 || target != "real" || len(kept) != 1 {
		t.Errorf("reports %q, link to %q, kept %q", reports, target, kept)
	}
}
