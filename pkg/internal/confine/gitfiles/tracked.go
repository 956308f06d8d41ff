package gitfiles

import (
	"bytes"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
)

// maxIndex is enough for about two million files.
const maxIndex = 256 << 20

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
	err = c.Walk(func(entry IndexEntry) { tracked = tracked || (!entry.Shared && string(entry.Path) == name) })
	return tracked && err == nil
}

// Walk visits each entry of the index, and of its shared parts if it is split.
func (c Checkout) Walk(visit func(IndexEntry)) error {
	hashSize := HashSize(lookup.ReadSmall(lookup.Join(c.CommonDir, "config")))
	read := func(name string) []byte {
		path := lookup.Join(c.GitDir, name)
		if path == filepath.Clean(path) { // most have no link to follow
			if index, err := safefile.Read(path, maxIndex); err == nil {
				return index
			}
		}
		index, _ := safefile.Read(lookup.Follow(path).Path, maxIndex) // then it is no index
		return index
	}
	index := read("index")
	end, err := WalkIndex(index, hashSize, visit)
	if err != nil || !bytes.Contains(index[end:], []byte("link")) {
		return err
	}
	for _, file := range lookup.List(c.GitDir) {
		if strings.HasPrefix(file.Name(), "sharedindex.") {
			_, _ = WalkIndex(read(file.Name()), hashSize, func(entry IndexEntry) { // Git refuses a faulty one
				entry.Shared = true
				visit(entry)
			})
		}
	}
	return nil
}
