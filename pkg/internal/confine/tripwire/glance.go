package tripwire

import (
	"os"
	"path/filepath"
	"time"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
)

const (
	// grace lets Git or an installer finish the steps that belong together.
	grace = time.Second
	// maxReturns is how many times running a file may be put back at once.
	maxReturns = 4
	// keptDepth is how deep a directory that is being set aside stays in place.
	keptDepth = 3
)

// glances is what is remembered from one [Watch.Glance] to the next.
type glances struct {
	count     int
	sightings map[string]*sighting
}

// sighting is of a file that must not stay.
type sighting struct {
	// since is when it was first seen, and zero once it has been moved.
	since time.Time
	// movedAt counts as [glances.count] does.
	movedAt, returns int
}

// Glimpse is what one [Watch.Glance] found.
type Glimpse struct {
	Reports []string
	// Insistent is a file that keeps being put back, or "".
	Insistent string
}

// Glance is [Watch.Check] for while a command runs, whose work it must not break. So a file
// gets a second's grace, and directories stay in place for what the command has yet to write.
func (w *Watch) Glance() Glimpse {
	if w.count++; w.sightings == nil {
		w.sightings = map[string]*sighting{}
	}
	in := &inspection{Watch: w, patient: true}
	in.inspect()
	return Glimpse{Reports: in.reports, Insistent: in.insistent}
}

// isDue reports whether it is time to repair path.
func (in *inspection) isDue(path string) bool {
	if !in.patient {
		return true
	}
	s := in.sightings[path]
	if s == nil {
		s = new(sighting)
		in.sightings[path] = s
	}
	if s.since.IsZero() {
		if s.since = time.Now(); s.movedAt == 0 || s.movedAt+1 < in.count {
			s.returns = 0
		} else if s.returns++; s.returns >= maxReturns {
			in.insistent = path
		}
	}
	if time.Since(s.since) < grace || in.isCheckedOut(path) {
		return false
	}
	s.since, s.movedAt = time.Time{}, in.count
	return true
}

// isCheckedOut reports whether the command could go on to commit path as deleted.
func (in *inspection) isCheckedOut(path string) bool {
	checkout := gitfiles.Enclosing(filepath.Dir(path))
	if checkout.Top == "" || !in.isWritable(checkout.GitDir) || paths.Within(path, lookup.Join(checkout.Top, ".git")) {
		return false
	}
	return lookup.Exists(lookup.Join(checkout.GitDir, "index.lock")) || checkout.Tracks(path) // a checkout writes the index last
}

// drain moves what is due from a directory to the same place below another. Once the
// command has ended that is everything, and the directory goes too.
func (in *inspection) drain(from, to string, depth int) (moved, stuck bool) {
	in.unlock(from)
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		path, target := lookup.Join(from, entry.Name()), lookup.Join(to, entry.Name())
		if entry.IsDir() && depth < keptDepth {
			movedBelow, stuckBelow := in.drain(path, target, depth+1)
			moved, stuck = moved || movedBelow, stuck || stuckBelow
		} else if in.isDue(path) {
			if in.open(from); lookup.Exists(target) { // an earlier version
				_, _ = in.move(target, to)
			}
			done := safefile.MakeDir(to) == nil && !lookup.Exists(target) && safefile.Rename(path, target) == nil
			moved, stuck = moved || done, stuck || (!done && !isGone(path))
		}
	}
	if !in.patient {
		return moved, safefile.MakeDir(to) != nil || safefile.RemoveEmptyDir(from) != nil
	}
	// What cannot be listed can still be opened by name.
	return moved, stuck || (os.IsPermission(err) && in.isDue(from))
}

// holding is where the directory at path is being drained to, or would be.
func holding(path, dir string) string { return asideName(shortName(path, dir), look(path).Inode()) }

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return os.IsNotExist(err)
}
