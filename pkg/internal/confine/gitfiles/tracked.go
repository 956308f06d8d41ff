package gitfiles

import (
	"path/filepath"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
)

// maxIndex is enough for some millions of files.
const maxIndex = 1 << 30

// Checkout is a work tree, its own Git directory, and the one that its worktrees share.
type Checkout struct{ Top, GitDir, CommonDir string }

// Enclosing finds the checkout that holds dir, which has no link in it. If there
// is none, its paths are empty.
func Enclosing(dir string) Checkout {
	for !lookup.Exists(lookup.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return Checkout{}
		}
		dir = filepath.Dir(dir)
	}
	gitDir := lookup.Join(dir, ".git")
	if elsewhere := Pointer(gitDir, "gitdir: ", dir); elsewhere != "" {
		gitDir = elsewhere
	}
	if common := Pointer(lookup.Join(gitDir, "commondir"), "", gitDir); common != "" {
		return Checkout{dir, gitDir, common}
	}
	return Checkout{dir, gitDir, gitDir}
}

// Tracks reports whether the index has a file. If that cannot be read, it has not.
func (c Checkout) Tracks(path string) (tracked bool) {
	name, err := filepath.Rel(c.Top, path)
	if c.Top == "" || err != nil || !filepath.IsLocal(name) {
		return false
	}
	name = filepath.ToSlash(name)
	index, _ := safefile.Read(lookup.Follow(lookup.Join(c.GitDir, "index")).Path, maxIndex)
	_, err = WalkIndex(index, HashSize(lookup.ReadSmall(lookup.Join(c.CommonDir, "config"))), func(entry IndexEntry) {
		tracked = tracked || string(entry.Path) == name
	})
	return tracked && err == nil
}
