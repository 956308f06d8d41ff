package layout

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/policy"
)

func TestOnlyAChangeThatMattersTakesANewLayout(t *testing.T) {
	write := func(path string) error { return os.WriteFile(path, nil, 0o600) }
	mkdir := func(path string) error { return os.MkdirAll(path, 0o700) }
	link := func(path string) error { return os.Symlink("../src", path) }
	placeholder := func(path string) error { return errors.Join(mkdir(path), os.Remove(path)) }
	swap := func(path string) error { return errors.Join(os.Remove(path), link(path)) }
	lock := func(path string) error { return os.Chmod(path, 0o500) }
	for _, c := range []struct {
		path    string
		change  func(string) error
		mode    policy.Mode
		matters bool
	}{
		{"work/.main.go.swp", write, policy.WorkspaceWrite, false},
		{"work/.main.go.swp", write, policy.ReadOnly, false},
		{"work/.codex", placeholder, policy.WorkspaceWrite, false},
		{"work/src/main.go", write, policy.WorkspaceWrite, false},
		{"work/build", mkdir, policy.WorkspaceWrite, false},
		{"home/notes", write, policy.WorkspaceWrite, false},
		{"home/.codex/log", write, policy.WorkspaceWrite, false},
		{"work/.env", write, policy.WorkspaceWrite, true},
		{"work/.env", write, policy.ReadOnly, true},
		{"work/.mcp.json", write, policy.WorkspaceWrite, true},
		{"work/.github", link, policy.WorkspaceWrite, true},
		{"work/.vscode/tasks.json", link, policy.WorkspaceWrite, true},
		{"work/clone/.git", mkdir, policy.WorkspaceWrite, true},
		{"work/clone/.git", mkdir, policy.ReadOnly, true},
		{"work/src/.git", mkdir, policy.WorkspaceWrite, true},
		{"work/.vscode", swap, policy.WorkspaceWrite, true},
		{"work", lock, policy.WorkspaceWrite, true},
		{"home/.aws", mkdir, policy.WorkspaceWrite, true},
	} {
		t.Run(c.path, func(t *testing.T) {
			root, err := filepath.EvalSymlinks(t.TempDir())
			for _, dir := range []string{"work", "work/src", "work/.vscode", "home", "home/.codex"} {
				err = errors.Join(err, mkdir(filepath.Join(root, dir)))
			}
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = os.Chmod(root+"/work", 0o700) }()
			t.Setenv("HOME", root+"/home")
			time.Sleep(30 * time.Millisecond) // what has only just changed is never trusted
			l, err := Resolve(policy.Policy{Workspace: root + "/work", Mode: c.mode})
			if err != nil {
				t.Fatal(err)
			}
			watch := l.Watch()
			if err := c.change(filepath.Join(root, c.path)); err != nil {
				t.Fatal(err)
			}
			if altered := watch.Check() == lookup.Altered; altered != c.matters {
				t.Errorf("in mode %v, a new layout is asked for: %v, want %v", c.mode, altered, c.matters)
			}
		})
	}
}
