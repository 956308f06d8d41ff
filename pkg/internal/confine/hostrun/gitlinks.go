package hostrun

import (
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// smallIndex is the size up to which an index is as quick to read as a note about it.
const smallIndex = 16 << 10

// Gitlinks lists the repositories in r's index. `git status` enters them, even if
// .gitmodules does not name them. A large index is read once for each change to it.
func (r Repository) Gitlinks(follow Follow) (dirs []string) {
	index := follow(lookup.Join(r.GitDir, "index"))
	if index.Info == nil {
		return nil
	}
	version, note := index.Version(), ""
	if version != "" && index.Info.Size() > smallIndex {
		note = notePath(index.Path)
	}
	// A note is the index's version and then the names, with a NUL after each, and a line break last.
	names, isCurrent := strings.CutPrefix(lookup.ReadSmall(note), version+"\x00")
	if names, isWhole := strings.CutSuffix("\x00"+names, "\x00\n"); isCurrent && isWhole {
		return r.below(names)
	}
	var found strings.Builder
	err := gitfiles.Checkout{GitDir: r.GitDir, CommonDir: r.Common}.Walk(func(e gitfiles.IndexEntry) {
		if e.Gitlink {
			found.WriteString(string(e.Path) + "\x00")
		}
	})
	if err == nil && note != "" {
		writeNote(note, version+"\x00"+found.String()+"\n")
	}
	return r.below(found.String())
}

func (r Repository) below(names string) (dirs []string) {
	for name := range strings.SplitSeq(names, "\x00") {
		if name != "" {
			dirs = append(dirs, lookup.Join(r.Dir, name))
		}
	}
	return dirs
}

// notePath is out of commands' reach, or "".
func notePath(index string) string {
	dir := paths.StateDir()
	if dir == "" {
		return ""
	}
	hash := fnv.New64a()
	hash.Write([]byte(index))
	return filepath.Join(dir, "gitlinks", strconv.FormatUint(hash.Sum64(), 36))
}

// writeNote may fail, which only costs time.
func writeNote(path, text string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	file, err := os.CreateTemp(filepath.Dir(path), "")
	if err != nil {
		return
	}
	_, err = file.WriteString(text)
	if file.Close() != nil || err != nil || os.Rename(file.Name(), path) != nil {
		_ = os.Remove(file.Name())
	}
}
