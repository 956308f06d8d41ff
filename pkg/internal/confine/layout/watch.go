package layout

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// clockTick is how far a file's change time may lag the clock.
const clockTick = 20 * time.Millisecond

// Watch tells cheaply whether a layout may be out of date, by the change times
// of the directories and Git files that it was read from.
type Watch struct{ watched []watched }

type watched struct {
	*entry
	stamp stamp
	// whole means that any change matters, and not only one to the names that
	// were looked up in it.
	whole bool
}

// Change is how much has happened to what a layout was read from.
type Change uint8

// The degrees of change.
const (
	Untouched Change = iota
	Touched          // every name seems to lead where it did, but an inode number can be reused
	Altered          // the layout must be resolved again
)

// Watch returns a watch on what l was read from.
func (l *Layout) Watch() *Watch {
	w := new(Watch)
	var visit func(*entry)
	visit = func(e *entry) {
		if e.Info == nil {
			return
		}
		name := filepath.Base(e.Path)
		listed := name == "modules" || name == "worktrees" || (has(l.Hidden, e.Path) && e.Path != l.stateDir)
		if whole := (e.IsDir() && listed) || (!e.IsDir() && l.IsWritable(e.Path)); whole || len(e.children) > 0 {
			w.watched = append(w.watched, watched{e, stampOf(e.Info).settledBy(l.read), whole})
		}
		for _, child := range e.children {
			visit(child)
		}
	}
	for _, root := range l.volumes {
		visit(root)
	}
	return w
}

// settledBy returns a stamp that matches nothing if the file had only just
// changed, since a second change could hide behind the same time.
func (s stamp) settledBy(read time.Time) stamp {
	if read.Sub(time.Unix(0, s.changed)).Abs() < clockTick {
		s.changed = -1
	}
	return s
}

// Check looks for changes since the last call.
func (w *Watch) Check() Change {
	change, start := Untouched, time.Now()
	for i := range w.watched {
		file := &w.watched[i]
		now := stampAt(file.Path)
		if now == file.stamp {
			continue
		}
		if file.whole || now.inode != file.stamp.inode {
			return Altered
		}
		for _, child := range file.children {
			if child.target != "" && look(child.Path).target != child.target {
				return Altered
			}
			if inode := stampAt(child.Path).inode; (child.Info == nil && inode != 0) || (child.Info != nil && inode != stampOf(child.Info).inode) {
				return Altered
			}
		}
		change, file.stamp = Touched, now.settledBy(start)
	}
	return change
}

// Difference names a path that a sandbox built for l would treat otherwise than
// one built for now, or is "". With Landlock, files that their programs replace
// all the time stay unreadable without a new sandbox.
func (l *Layout) Difference(now *Layout, hasLandlock bool) string {
	before, after := l.entries(hasLandlock), now.entries(hasLandlock)
	for _, pair := range [...][2]map[role]os.FileInfo{{after, before}, {before, after}} {
		for key, info := range pair[0] {
			if other, ok := pair[1][key]; !ok || (info != nil && !os.SameFile(info, other)) {
				return key.path
			}
		}
	}
	return ""
}

// role is a path's place in one of a layout's lists.
type role struct {
	list int
	path string
}

func (l *Layout) entries(hasLandlock bool) map[role]os.FileInfo {
	var others []File
	for _, hidden := range l.Hidden {
		if !hasLandlock || !hidden.Quiet || !slices.Contains(restlessCredentials[:], filepath.Base(hidden.Path)) {
			others = append(others, hidden.File)
		}
	}
	for _, file := range l.Revealed {
		others = append(others, file.Source)
	}
	for _, link := range l.Links {
		others = append(others, File{Path: link.Path})
	}
	entries := map[role]os.FileInfo{}
	for list, files := range [...][]File{l.Writable, l.Shown, l.Protected, l.Sockets, l.needed, others} {
		for _, file := range files {
			entries[role{list, file.Path}] = file.Info
		}
	}
	return entries
}
