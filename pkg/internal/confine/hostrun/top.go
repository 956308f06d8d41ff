package hostrun

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/notes"
)

// many entries are worth a note, and that many directories a thread.
const many = 256

// Top knows the entries at a workspace's top, and which of its directories may hold a
// repository. Making one there changes the directory, so one that held none is not
// entered while its fingerprint stays: it costs one system call.
type Top struct {
	path string
	// listed is the top's own fingerprint from before its entries were read.
	listed uint64
	// files are the names of those that could be settings, with a slash after each.
	files string
	dirs  []topDir
	// size counts the entries, if they were read in this process.
	size int
	// unlisted means that the top could not be read.
	unlisted bool
}

type topDir struct {
	name string
	// plain is the fingerprint with which it last held no repository, or 0.
	plain   uint64
	suspect bool
}

// NewTop has looked at nothing yet.
func NewTop(path string) *Top { return &Top{path: path} }

// LookAtTop is for the time before a command. It goes on from an earlier run's look.
func LookAtTop(top lookup.File) *Top {
	t, subject, version := NewTop(top.Path), top.Path+"\x00top", ""
	// A small directory has few entries. Some file systems give their number as its size.
	if top.Info != nil && top.Info.Size() > many && top.Info.Size() != 4096 {
		version = names
	}
	if text, found := notes.Read(subject, version); found {
		t.decode(text)
	}
	// One that is locked already is none of a command's doing.
	if learnt := t.look(fs.ErrPermission); learnt && max(t.size, len(t.dirs)) > many {
		notes.Write(subject, version, t.encode())
	}
	return t
}

// Clone is for another user, since a Top is not safe for concurrent use.
func (t *Top) Clone() *Top {
	clone := *t
	clone.dirs = slices.Clone(t.dirs)
	return &clone
}

// LookAgain brings t up to date.
func (t *Top) LookAgain() *Top {
	t.look(fs.ErrNotExist)
	return t
}

// IsListed reports whether the top could be read.
func (t *Top) IsListed() bool { return !t.unlisted }

// Entries yields each name that could be a setting's, and whether it is a directory's.
func (t *Top) Entries() iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for name := range strings.SplitSeq(t.files, "/") {
			if name != "" && !yield(name, false) {
				return
			}
		}
		for _, dir := range t.dirs {
			if mayBeSetting(dir.name) && !yield(dir.name, true) {
				return
			}
		}
	}
}

func mayBeSetting(name string) bool { return strings.HasPrefix(name, ".") || StartsName(name) }

// Suspects are the directories that may hold a repository, in order.
func (t *Top) Suspects() (paths []string) {
	for _, dir := range t.dirs {
		if dir.suspect {
			paths = append(paths, lookup.Join(t.path, dir.name))
		}
	}
	slices.Sort(paths)
	return paths
}

// look takes a name for absent if it fails so, too. It reports whether it has learnt anything.
func (t *Top) look(absent error) (learnt bool) {
	top, now := lookup.OpenDir(t.path), time.Now()
	defer top.Close()
	if listed := top.Fingerprint(".", now); listed == 0 || listed != t.listed {
		if t.list(); t.unlisted {
			listed = 0
		}
		t.listed, learnt = listed, listed != 0
	}
	if len(t.dirs) <= many {
		return lookInto(top, t.dirs, now, absent) || learnt
	}
	var workers sync.WaitGroup
	var once sync.Once
	for part := range slices.Chunk(t.dirs, max(many, len(t.dirs)/runtime.GOMAXPROCS(0)+1)) {
		workers.Go(func() {
			own := lookup.OpenDir(t.path) // threads that share one would contend for it
			defer own.Close()
			if lookInto(own, part, now, absent) {
				once.Do(func() { learnt = true })
			}
		})
	}
	workers.Wait()
	return learnt
}

func lookInto(top lookup.Dir, dirs []topDir, now time.Time, absent error) (learnt bool) {
	has := func(path string) bool {
		err := top.Find(path)
		return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, absent)
	}
	for i := range dirs {
		dir := &dirs[i]
		if dir.name == ".git" {
			continue
		}
		fingerprint := top.Fingerprint(dir.name, now)
		if fingerprint != 0 && fingerprint == dir.plain {
			continue
		}
		if dir.suspect = has(dir.name+"/.git") || has(dir.name+"/HEAD"); dir.suspect {
			fingerprint = 0
		}
		dir.plain, learnt = fingerprint, learnt || fingerprint != 0
	}
	return learnt
}

func (t *Top) list() {
	was := make(map[string]uint64, len(t.dirs))
	for _, dir := range t.dirs {
		was[dir.name] = dir.plain
	}
	var files []byte
	var buffer [8 << 10]byte
	t.dirs, t.size = t.dirs[:0], 0
	t.unlisted = lookup.Scan(t.path, buffer[:], func(name string, isDir bool) {
		if t.size++; isDir {
			t.dirs = append(t.dirs, topDir{name: strings.Clone(name), plain: was[name]})
		} else if mayBeSetting(name) {
			files = append(append(files, name...), '/')
		}
	}) != nil
	t.files = string(files)
}

// encode gives the top's fingerprint, the files and a NUL, and then each directory's
// fingerprint and name, with a slash after it.
func (t *Top) encode() string {
	text := append(append(binary.LittleEndian.AppendUint64(nil, t.listed), t.files...), 0)
	for _, dir := range t.dirs {
		text = append(append(binary.LittleEndian.AppendUint64(text, dir.plain), dir.name...), '/')
	}
	return string(text)
}

func (t *Top) decode(text string) {
	const size = 8
	next := func(end string) (fingerprint uint64, name string) {
		if len(text) > size {
			fingerprint = binary.LittleEndian.Uint64([]byte(text[:size]))
		}
		name, text, _ = strings.Cut(text[min(size, len(text)):], end)
		return fingerprint, name
	}
	t.listed, t.files = next("\x00")
	for t.dirs = make([]topDir, 0, strings.Count(text, "/")); text != ""; {
		plain, name := next("/")
		t.dirs = append(t.dirs, topDir{name: name, plain: plain})
	}
}
