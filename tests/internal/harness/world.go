package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Patience bounds every wait for something that should happen. Only a failing test uses it up.
var Patience = slowness * time.Duration(Rounds(30, 300)) * time.Second

// World is one test's own home, Git workspace and environment, all removed when the test ends.
//
// Methods that take a path expand the world's variables, such as $HOME, $WORKSPACE and $OUTSIDE,
// and count a relative path from the workspace.
type World struct {
	T    testing.TB
	User User

	Root      string // holds the three below
	Home      string
	Workspace string
	Outside   string // the user's own, but in no writable root

	Dir string            // where commands start; at first the workspace
	Env map[string]string // the whole environment of commands

	server inbox
}

// NewWorld makes a world that belongs to user.
func NewWorld(t testing.TB, user User) *World {
	t.Helper()
	w := &World{T: t, User: user}
	w.Root = w.TempDir(suiteDir)
	w.Home = filepath.Join(w.Root, "home")
	w.Workspace = filepath.Join(w.Root, "workspace")
	w.Outside = filepath.Join(w.Root, "outside")
	w.Dir = w.Workspace
	w.Env = map[string]string{
		"PATH":            BinDir() + ":/usr/bin:/bin:/usr/sbin:/sbin",
		"HOME":            w.Home,
		"XDG_CONFIG_HOME": filepath.Join(w.Home, ".config"),
		"XDG_STATE_HOME":  filepath.Join(w.Home, ".local/state"),
		"XDG_CACHE_HOME":  filepath.Join(w.Home, ".cache"),
		"XDG_DATA_HOME":   filepath.Join(w.Home, ".local/share"),
		"SHELL":           "/bin/sh",
		"TERM":            "dumb",
		"LC_ALL":          "C",
		"WORKSPACE":       w.Workspace,
		"OUTSIDE":         w.Outside,
	}
	if options := os.Getenv("GORACE"); options != "" { // for programs built with the race detector
		w.Env["GORACE"] = options
	}
	w.Mkdir(w.Outside)
	w.Write("$HOME/.gitconfig", "[user]\n\tname = Test\n\temail = test@example.invalid\n")
	w.InitRepository(w.Workspace)
	return w
}

// Must ends the test if a step of its own set-up failed.
func (w *World) Must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// TempDir makes a directory of the user's in parent, and removes it when the test ends.
func (w *World) TempDir(parent string) string {
	w.T.Helper()
	dir, err := os.MkdirTemp(parent, "zuno-test-")
	w.Must(err)
	w.T.Cleanup(func() {
		// After a kill, Zuno's sentinel may still be making its last checks there.
		if !poll(func() bool { return os.RemoveAll(dir) == nil }) {
			w.T.Error(os.RemoveAll(dir))
		}
	})
	w.Own(dir)
	return dir
}

// InitRepository makes dir an empty Git repository, without needing git.
func (w *World) InitRepository(dir string) {
	w.T.Helper()
	for _, name := range []string{"objects", "refs/heads", "hooks"} {
		w.Mkdir(filepath.Join(dir, ".git", name))
	}
	w.Write(filepath.Join(dir, ".git/HEAD"), "ref: refs/heads/main\n")
	w.Write(filepath.Join(dir, ".git/config"), "[core]\n\trepositoryformatversion = 0\n\tbare = false\n")
}

// Expand replaces the world's variables in text.
func (w *World) Expand(text string) string {
	return os.Expand(text, func(name string) string {
		value, ok := w.Env[name]
		if !ok {
			w.T.Fatalf("%q names a variable that this world lacks", text)
		}
		return value
	})
}

// Path returns the absolute form of path.
func (w *World) Path(path string) string {
	if path = w.Expand(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Workspace, path)
}

// Own gives path to the world's user.
func (w *World) Own(path string) {
	w.T.Helper()
	w.Must(os.Lchown(w.Path(path), w.User.UID, w.User.GID))
}

// Mkdir makes a directory and its missing parents.
func (w *World) Mkdir(path string) {
	w.T.Helper()
	if path = w.Path(path); w.Exists(path) {
		return
	}
	w.Mkdir(filepath.Dir(path))
	w.Must(os.Mkdir(path, 0o755))
	w.Own(path)
}

// Write makes or overwrites a file, and makes its missing parents.
func (w *World) Write(path, content string) {
	w.T.Helper()
	path = w.Path(path)
	w.Mkdir(filepath.Dir(path))
	w.Must(os.WriteFile(path, []byte(content), 0o644))
	w.Own(path)
}

// Read returns the content of a file, or "" if there is no such file.
func (w *World) Read(path string) string {
	w.T.Helper()
	if !w.Exists(path) {
		return ""
	}
	content, err := os.ReadFile(w.Path(path))
	w.Must(err)
	return string(content)
}

// WantFile requires [World.Read] to give content.
func (w *World) WantFile(path, content string) {
	w.T.Helper()
	if got := w.Read(path); got != content {
		w.T.Errorf("%s holds %.2000q, want %.2000q", path, got, content)
	}
}

// Open opens a file for a command's stdio, and closes it when the test ends.
func (w *World) Open(path string, flag int) *os.File {
	w.T.Helper()
	file, err := os.OpenFile(w.Path(path), flag, 0)
	w.Must(err)
	w.T.Cleanup(func() { _ = file.Close() })
	return file
}

// Exists reports whether there is anything at path, even a dangling link.
func (w *World) Exists(path string) bool {
	_, err := os.Lstat(w.Path(path))
	return err == nil
}

// List returns the sorted relative names of everything under dir.
func (w *World) List(dir string) []string {
	w.T.Helper()
	var names []string
	w.Must(fs.WalkDir(os.DirFS(w.Path(dir)), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// Eventually waits until holds returns true, and ends the test if it never does.
func (w *World) Eventually(what string, holds func() bool) {
	w.T.Helper()
	if !poll(holds) {
		w.T.Fatalf("gave up waiting for %s", what)
	}
}

// AwaitFiles waits until each path exists.
func (w *World) AwaitFiles(paths ...string) {
	w.T.Helper()
	w.Eventually(strings.Join(paths, ", "), func() bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return !w.Exists(path) })
	})
}

func poll(holds func() bool) bool {
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return holds()
		}
	}
	return true
}
