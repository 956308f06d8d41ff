package home

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"zuno/pkg/internal/sys/paths"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

// hiding is a view in which nothing is writable, and one path is hidden.
type hiding string

func (hiding) CanWrite(string) bool              { return false }
func (hiding) IsOwn(string) bool                 { return false }
func (hiding) MadeContent(string) (string, bool) { return "", false }
func (h hiding) CanRead(path string) bool        { return !paths.Within(path, string(h)) }

// lockedCrate makes a project that locks a crate which the host has. It returns
// the crate's path from a Cargo home.
func lockedCrate(t *testing.T) (*Use, string) {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	u := &Use{Dir: t.TempDir(), Workspace: t.TempDir(), Host: Host{Home: home, Getenv: func(string) string { return "" }}, View: hiding(home + "/secret")}
	const crate = "/registry/cache/r/word-1.0.0.crate"
	write(t, home+"/.cargo"+crate, "crate")
	write(t, home+"/.cargo/registry/index/r/config.json", "{}")
	write(t, u.Workspace+"/Cargo.toml", "[package]")
	write(t, u.Workspace+"/Cargo.lock", "[[package]]\nname = \"word\"\nversion = \"1.0.0\"\n")
	return u, crate
}

func TestSeedingHappensOnce(t *testing.T) {
	u, crate := lockedCrate(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() { u.Seed(u.Workspace) })
	}
	runs.Wait()
	must(t, os.Remove(u.Dir+"/cargo"+crate))
	if u.Seed(u.Workspace); exists(u.Dir, "cargo", crate) {
		t.Error("it was seeded again with nothing new")
	}
	write(t, u.Workspace+"/Cargo.toml", "[package] # edited")
	if u.Seed(u.Workspace); !exists(u.Dir, "cargo", crate) {
		t.Error("it was not seeded after a change")
	}
}

func TestSeedingCopiesNothingHidden(t *testing.T) {
	u, crate := lockedCrate(t)
	write(t, u.Home+"/secret", "key")
	must(t, os.Remove(u.Home+"/.cargo"+crate))
	must(t, os.Symlink(u.Home+"/secret", u.Home+"/.cargo"+crate))
	if u.Seed(u.Workspace); exists(u.Dir, "cargo", crate) || !exists(u.Dir, "cargo/registry/index/r/config.json") {
		t.Error("want the index, and not the crate")
	}
}

func TestSeedingFollowsNoLinkOut(t *testing.T) {
	u, _ := lockedCrate(t)
	outside := t.TempDir()
	must(t, os.Symlink(outside, u.Dir+"/cargo"))
	u.Seed(u.Workspace)
	if entries, err := os.ReadDir(outside); err != nil || len(entries) > 0 {
		t.Errorf("outside the cache: %v, %v", entries, err)
	}
}

func TestOpenCacheCannotBeRemoved(t *testing.T) {
	store := t.TempDir()
	c, err := Open(store, "/a")
	must(t, err)
	entries, err := List(store)
	if err != nil || len(entries) != 1 || entries[0].Workspace != "/a" {
		t.Fatalf("List = %v, %v", entries, err)
	}
	if err := entries[0].Remove(); !errors.Is(err, ErrInUse) {
		t.Errorf("Remove = %v", err)
	}
	write(t, c.Home+"/\xff/file", string(make([]byte, 1<<20)))
	must(t, os.Link(c.Home+"/\xff/file", c.Dir+"/same"))
	if size := entries[0].Size(); size < 1<<20 || size > 1.1*1e6 {
		t.Errorf("Size = %d", size)
	}
	c.Close()
	must(t, entries[0].Remove())
}

func TestCacheOfAnotherWorkspaceIsRefused(t *testing.T) {
	store := t.TempDir()
	write(t, filepath.Join(store, hexDigest("/a"), recordName), "/b")
	if _, err := Open(store, "/a"); err == nil {
		t.Error("two workspaces share a cache")
	}
}
