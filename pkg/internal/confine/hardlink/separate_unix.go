//go:build unix

package hardlink

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

const (
	notesName = "installations"
	// clockTick is how far a change time may lag the clock.
	clockTick = 20 * time.Millisecond
)

// usualNames are looked for in the directories that a command works in, however deep.
var usualNames = [...]string{"node_modules", ".venv", "venv"}

// Separate gives a copy of its own to each hard-linked file that the host has
// installed since the last call. dirs are where the command will work. After an
// error, the command must not run.
func (s *Separator) Separate(dirs ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	isFirst := s.index == nil
	if isFirst {
		s.load()
	}
	if len(s.changed(dirs)) == 0 {
		return nil
	}
	// Another run's copy must not replace a file that this one's command has written by then.
	if notes, err := os.Open(s.Notes); err == nil {
		defer notes.Close()
		if unix.Flock(int(notes.Fd()), unix.LOCK_EX) == nil {
			s.load()
		}
	}
	search := &search{Separator: s, before: s.index, found: maps.Clone(s.index), seen: map[string]bool{}}
	if err := search.update(s.changed(dirs)); err != nil {
		return err
	}
	search.found.trim(s.Roots)
	// A root changes with most commands of a warm sandbox, and an old note of it only costs a listing.
	for _, root := range s.Roots {
		if now := search.found[root]; !isFirst && now.kind >= project && now.kind == s.index[root].kind {
			s.index[root] = now
		}
	}
	if !maps.Equal(s.index, search.found) {
		s.index = search.found
		s.save()
	}
	return nil
}

func (s *Separator) load() {
	var data []byte
	if s.Notes != "" {
		data, _ = os.ReadFile(filepath.Join(s.Notes, notesName))
	}
	s.index = decode(data)
}

// save may fail, which costs the next run a search.
func (s *Separator) save() {
	if path := filepath.Join(s.Notes, notesName); s.Notes != "" {
		_ = os.WriteFile(path, s.index.encode(), 0o600) // a reader that gets a part waits for the lock
	}
}

// changed lists the directories to look at again, each before those in it.
func (s *Separator) changed(dirs []string) (list []string) {
	for path, e := range s.index {
		if (e.kind == store || s.rootOf(path) != "") && (e.unsettled || stampAt(path) != e.stamp) {
			list = append(list, path)
		}
	}
	for _, path := range slices.Concat(s.Roots, s.Stores) {
		if _, known := s.index[path]; !known {
			list = append(list, path)
		}
	}
	for _, dir := range dirs {
		if _, known := s.index[dir]; known {
			continue
		}
		for _, name := range usualNames {
			found := lookup.Follow(filepath.Join(dir, name))
			if _, known := s.index[found.Path]; !known && found.IsDir() && s.rootOf(found.Path) != "" && !s.index.covers(found.Path) {
				list = append(list, found.Path)
			}
		}
	}
	slices.Sort(list)
	return list
}

func (s *Separator) rootOf(path string) string {
	for _, root := range s.Roots {
		if paths.Within(path, root) {
			return root
		}
	}
	return ""
}

// installationAround is the installation that path lies below, or "".
func (x index) installationAround(path string) string {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if e, ok := x[dir]; ok && (e.kind == installation || e.kind == farm) {
			return dir
		}
	}
	return ""
}

func (x index) covers(path string) bool { return x.installationAround(path) != "" }

func stampAt(path string) stamp {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat) // what has gone gets the zero stamp
	return stampOf(&stat)
}

func stampOf(stat *unix.Stat_t) stamp { return stamp{stat.Ino, stat.Ctim.Nano()} }

// note makes the entry of a directory that is about to be read.
func note(kind kind, now stamp, settling time.Duration) entry {
	return entry{kind: kind, stamp: now, unsettled: time.Since(time.Unix(0, now.changed)).Abs() < settling}
}
