package gitfiles

import (
	"bytes"
	"path/filepath"
	"strconv"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/notes"
	"zuno/pkg/internal/sys/safefile"
)

// MaxIndex is enough for about two million files.
const MaxIndex = 256 << 20

// Checkout is a work tree, its own Git directory, and the one that its worktrees share.
type Checkout struct{ Top, GitDir, CommonDir string }

// Enclosing finds the checkout that holds dir, which has no link in it. If there
// is none, its paths are empty.
func Enclosing(dir string) Checkout { return Once(new(lookup.Resolver)).Enclosing(dir) }

// Enclosing is as the function of that name.
func (r Reader) Enclosing(dir string) Checkout {
	for ; ; dir = filepath.Dir(dir) {
		if dotGit := r.Follow(lookup.Join(dir, ".git")); dotGit.Info != nil || len(dotGit.Links) > 0 {
			break
		}
		if dir == filepath.Dir(dir) {
			return Checkout{}
		}
	}
	gitDir := lookup.Join(dir, ".git")
	if elsewhere := r.Pointer(gitDir, "gitdir: ", dir); elsewhere != "" {
		gitDir = elsewhere
	}
	if common := r.Pointer(lookup.Join(gitDir, "commondir"), "", gitDir); common != "" {
		return Checkout{dir, gitDir, common}
	}
	return Checkout{dir, gitDir, gitDir}
}

// Tracks reports whether the index has a file. If that cannot be read, it has not.
func (c Checkout) Tracks(path string) bool {
	name, err := filepath.Rel(c.Top, path)
	if c.Top == "" || err != nil || !filepath.IsLocal(name) {
		return false
	}
	name = filepath.ToSlash(name)
	found, err := Reader{}.Select(c, "is "+name, "", PathIf(func(entry IndexEntry) bool { return !entry.Shared && string(entry.Path) == name }))
	return len(found) > 0 && err == nil
}

// smallIndex is the size up to which an index is as quick to read as a note about it.
const smallIndex = 16 << 10

// PathIf has [Reader.Select] list the paths of the entries that are wanted.
func PathIf(wants func(IndexEntry) bool) func(IndexEntry) string {
	return func(e IndexEntry) string {
		if wants(e) {
			return string(e.Path)
		}
		return ""
	}
}

// Select lists what pick makes of each entry in c's index, unless that is "". A large index is read
// once for each change to it, so topic and details must together say all that pick depends on.
func (r Reader) Select(c Checkout, topic, details string, pick func(IndexEntry) string) ([]string, error) {
	index := r.Follow(lookup.Join(c.GitDir, "index"))
	if index.Info == nil {
		return nil, nil
	}
	subject, version := index.Path+"\x00"+topic, ""
	if current := index.Version(); current != "" && index.Info.Size() > smallIndex {
		version = current + strconv.Quote(details)
	}
	names, isCurrent := notes.Read(subject, version)
	var err error
	if !isCurrent {
		var found []byte
		err = r.walk(c, func(e IndexEntry) {
			if picked := pick(e); picked != "" {
				found = append(append(found, picked...), 0)
			}
		})
		if names = string(found); err == nil {
			notes.Write(subject, version, names)
		}
	}
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 }), err
}

// Walk visits each entry of the index, and of its shared parts if it is split.
func (c Checkout) Walk(visit func(IndexEntry)) error { return Reader{}.walk(c, visit) }

func (r Reader) walk(c Checkout, visit func(IndexEntry)) error {
	hashSize := HashSize(r.Text(lookup.Join(c.CommonDir, "config")))
	read := func(name string) []byte {
		path := lookup.Join(c.GitDir, name)
		file := r.Follow(path)
		if file.Info != nil && file.Info.Size() <= smallIndex {
			return []byte(r.Text(path))
		}
		index, _ := safefile.Read(file.Path, MaxIndex) // then it is no index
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
