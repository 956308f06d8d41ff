// Package drafts tests drafts through the real programs.
package drafts

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

type world = harness.World

// in runs a script, which must succeed, in the draft d.
func in(w *world, script string, flags ...string) string {
	w.T.Helper()
	return w.Run(append(append([]string{"zuno", "run", "--draft", "d"}, flags...), "--", "sh", "-ec", script)...).WantCode(0).Stdout
}

func draft(w *world, args ...string) harness.Result {
	return w.Run(append([]string{"zuno", "draft"}, args...)...)
}

func same(w *world, what, got, want string) {
	w.T.Helper()
	if got != want {
		w.T.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func has(w *world, text string, parts ...string) {
	w.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.T.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// snapshot describes all of a tree but its .git.
func snapshot(w *world, dir string) string { return describe(w, dir, false) }

// describe can keep to what Git records: files, links and one bit of the mode.
func describe(w *world, top string, asGit bool) string {
	w.T.Helper()
	var out strings.Builder
	w.Must(filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == top || (asGit && entry.IsDir() && path != top+"/.git") {
			return err
		} else if path == top+"/.git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		mode := info.Mode()
		if mode.IsRegular() {
			text, err := os.ReadFile(path)
			if content = string(text); err != nil {
				return err
			}
		}
		if asGit {
			mode &= fs.ModeType | 0o100
		}
		fmt.Fprintf(&out, "%q %v %q\n", path[len(top):], mode, content)
		return nil
	}))
	return out.String()
}
