package home

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxMirrored bounds the files that one run takes from stores that no lock file indexes.
const maxMirrored = 200_000

// seeder puts links to the host's files, and copies of them, into a cache.
//
// A link is followed inside the sandbox, so it grants nothing. A copy is for a
// file that its tool rewrites in place, and is made only of what the command
// could read. Each appears whole or not at all, so runs need no lock.
type seeder struct {
	*Use
	root     *os.Root
	mirrored int
}

// once is [seeder.onChange] for a state made of files, of which one must exist.
func (s *seeder) once(p place, key string, inputs []string, seed func()) {
	var state []byte
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil {
			state = append(state, input...)
			state = strconv.AppendInt(state, info.ModTime().UnixNano(), 36)
			state = strconv.AppendInt(state, info.Size(), 36)
		}
	}
	if len(state) > 0 {
		s.onChange(p, key, string(state), seed)
	}
}

// onChange calls seed unless state is as it was the last time that it did so for
// this key. The note of that is in p, so that it goes when a tool clears p.
func (s *seeder) onChange(p place, key, state string, seed func()) {
	note, want := filepath.Join(p.own, ".zuno-"+hexDigest(key)), hexDigest(state)
	if noted, _ := s.root.Readlink(note); noted == want || !s.moves(p) {
		return
	}
	seed()
	s.replace(note, func(name string) error { return s.root.Symlink(want, name) })
}

// create calls build, again with the parents in place if it needs them.
func (s *seeder) create(name string, build func(name string) error) error {
	err := build(name)
	if errors.Is(err, fs.ErrNotExist) && s.root.MkdirAll(filepath.Dir(name), 0o755) == nil {
		err = build(name)
	}
	return err
}

func (s *seeder) replace(name string, build func(name string) error) {
	partial := name + ".zuno-" + strconv.FormatUint(rand.Uint64(), 36)
	if s.create(partial, build) != nil || s.root.Rename(partial, name) != nil {
		_ = s.root.Remove(partial) // it may never have been made
	}
}

func (s *seeder) write(name string, content io.Reader) {
	s.replace(name, func(name string) error {
		file, err := s.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	})
}

// link leaves alone whatever the cache already has there.
func (s *seeder) link(p place) {
	if exists(p.host) {
		_ = s.create(p.own, func(name string) error { return s.root.Symlink(p.host, name) })
	}
}

// copy replaces a link, or a file that is older than the host's.
func (s *seeder) copy(p place) {
	file, realPath, err := openRegular(p.host)
	if err != nil {
		return
	}
	defer file.Close()
	source, err := file.Stat()
	if err != nil {
		return
	}
	own, err := s.root.Lstat(p.own)
	_, filtered := s.View.MadeContent(realPath)
	if (err != nil || !own.Mode().IsRegular() || own.ModTime().Before(source.ModTime())) && s.View.CanRead(realPath) && !filtered {
		s.write(p.own, file)
	}
}

// children lists a directory of the host's, unless even its names are hidden.
func (s *seeder) children(p place) []fs.DirEntry {
	if !s.shows(p.host) {
		return nil
	}
	entries, _ := os.ReadDir(p.host)
	return entries
}

// seedStore brings in what a row's patterns name, whenever markers or the host's store change.
func (s *seeder) seedStore(row int, key string, markers []string) {
	store, p := &stores[row], s.place(row)
	inputs := append([]string{p.host}, markers...)
	for pattern := range strings.FieldsSeq(store.links + " " + store.copies) {
		// The directory in which the first star is, or else the file itself.
		if star := strings.IndexByte(pattern, '*'); star >= 0 {
			pattern = filepath.Dir(pattern[:star+1])
		}
		if input := p.join(pattern).host; !slices.Contains(inputs, input) {
			inputs = append(inputs, input)
		}
	}
	s.once(p, key, inputs, func() {
		for pattern := range strings.FieldsSeq(store.links) {
			s.match(p, pattern, s.link)
		}
		for pattern := range strings.FieldsSeq(store.copies) {
			s.match(p, pattern, s.copy)
		}
	})
}

// match calls take for what a pattern names below p. It passes over dot-names and
// locks, which a tool must be able to write.
func (s *seeder) match(p place, pattern string, take func(place)) {
	first, rest, _ := strings.Cut(pattern, "/")
	switch {
	case pattern == "":
		take(p)
	case !strings.Contains(first, "*"):
		s.match(p.join(first), rest, take)
	default:
		for _, child := range s.children(p) {
			name := child.Name()
			if matches, _ := filepath.Match(first, name); !matches || name[0] == '.' || strings.HasSuffix(name, ".lock") || s.mirrored == maxMirrored {
				continue
			}
			if s.mirrored++; first == "**" && child.IsDir() {
				s.match(p.join(name), first, take)
			} else {
				s.match(p.join(name), rest, take)
			}
		}
	}
}

// mirror calls take for each file below p.
func (s *seeder) mirror(p place, take func(place)) {
	for _, child := range s.children(p) {
		switch {
		case s.mirrored == maxMirrored:
			return
		case child.IsDir():
			s.mirror(p.join(child.Name()), take)
		case child.Type().IsRegular():
			s.mirrored++
			take(p.join(child.Name()))
		}
	}
}

// borrowRepository makes a bare Git repository that can be fetched into, and
// that reads the objects of the host's.
func (s *seeder) borrowRepository(p place) {
	objects := p.join("objects")
	if !exists(objects.host) {
		return
	}
	s.write(objects.join("info", "alternates").own, strings.NewReader(objects.host+"\n"))
	for _, dir := range [...]string{"objects/pack", "refs"} {
		_ = s.root.MkdirAll(p.join(dir).own, 0o755) // without them, the tool clones afresh
	}
	s.mirror(p.join("refs"), s.copy)
	for _, name := range [...]string{"packed-refs", "shallow", "config", "FETCH_HEAD", "HEAD"} {
		s.copy(p.join(name))
	}
}
