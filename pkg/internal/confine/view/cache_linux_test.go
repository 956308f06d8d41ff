package view

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"zuno/pkg/policy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestACachedViewIsAsTightAsAFreshOne(t *testing.T) {
	for name, c := range map[string]struct{ link, target string }{
		"a credential store":   {"home/.aws", "work/data"},
		"a key in a store":     {"home/.kube/key", "work/data/config"},
		"Git's metadata":       {"work/.git", "work/data"},
		"the project's config": {"work/.zuno", "work/data"},
	} {
		t.Run(name, func(t *testing.T) {
			root, err := filepath.EvalSymlinks(t.TempDir())
			must(t, err)
			must(t, os.MkdirAll(root+"/work/data", 0o700))
			must(t, os.MkdirAll(root+"/home/.kube", 0o700))
			must(t, os.WriteFile(root+"/work/data/config", nil, 0o600))
			t.Setenv("HOME", root+"/home")
			p := policy.Policy{Workspace: root + "/work"}
			var cache Cache
			look := func(p policy.Policy) (View, error) {
				files, err := cache.Look(p)
				must(t, err)
				file, refusal := files.File("data/config")
				if refusal == nil {
					refusal = file.CheckWritable()
				}
				return files, refusal
			}

			// A view is reused once nothing above the workspace is changing, which other tests may do.
			previous, refusal := look(p)
			must(t, refusal)
			for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(25 * time.Millisecond) {
				files, _ := look(p)
				if files.layout == previous.layout {
					break
				}
				if previous = files; time.Now().After(deadline) {
					t.Fatal("no view was ever reused")
				}
			}
			if _, refusal := look(policy.Policy{Workspace: p.Workspace, ProtectedPaths: []string{"data"}}); refusal == nil {
				t.Error("another policy got the same view")
			}
			must(t, os.Symlink(filepath.Join(root, c.target), filepath.Join(root, c.link)))
			if _, refusal := look(p); refusal == nil {
				t.Errorf("data/config is still writable, though %s now leads there", c.link)
			}
		})
	}
}
