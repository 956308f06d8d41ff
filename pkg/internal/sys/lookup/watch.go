package lookup

import (
	"slices"
	"strconv"
	"time"
)

// clockTick is how far a file's change time may lag the clock.
const clockTick = 20 * time.Millisecond

// Watch tells cheaply whether what a [Resolver] found may be out of date, by the
// change times of the directories that it looked in.
type Watch struct {
	watched []watched
	readAt  time.Time
	// others report changes that no name here would show.
	others []func() bool

	// touched are the directories in which the last check found a change.
	touched []string

	// untilNotices counts down the checks after [Watch.Listen].
	untilNotices int
	notices      *notices
}

type watched struct {
	*entry
	stamp stamp
	// whole means that any change matters, and not only one to the names that
	// were looked up in it.
	whole bool
	// searches are the listings of it, each of which wanted only some names.
	searches []Search
	// noticed means that a change to it brings a notice, and isQuiet that none has come since it had its stamp.
	noticed, isQuiet bool
}

// Search is a listing of a directory, after which every wanted name was looked up.
type Search struct {
	Dir   string
	Wants func(name string, isDir bool) bool
}

// identity tells one file from another that took its name, and from itself with other permissions.
type identity struct {
	inode              uint64
	mode, owner, group uint32
}

// Change is how much has happened to what is watched.
type Change uint8

// The degrees of change.
const (
	Untouched Change = iota
	Touched          // every name seems to lead where it did, but an inode number can be reused
	Altered          // a name may lead elsewhere, or a file say something else
)

// Watch returns a watch on the names that r has looked up since start. For a file
// or directory that was read whole, any change counts.
func (r *Resolver) Watch(start time.Time, readWhole func(File) bool) *Watch {
	w := &Watch{readAt: start}
	var visit func(*entry)
	visit = func(e *entry) {
		if e.Info == nil {
			return
		}
		if whole := readWhole(e.File); whole || len(e.children) > 0 {
			w.watched = append(w.watched, watched{entry: e, stamp: stampOf(e.Info).settledBy(start), whole: whole})
		}
		for _, child := range e.children {
			visit(child)
		}
	}
	for _, root := range r.volumes {
		visit(root)
	}
	return w
}

// AddWhole also watches directories that were read since start.
func (w *Watch) AddWhole(start time.Time, dirs []string) {
	for _, dir := range dirs {
		now := stampAt(dir)
		if now.changed > start.Add(-clockTick).UnixNano() {
			now.changed = -1
		}
		w.watched = append(w.watched, watched{entry: &entry{File: File{Path: dir}}, stamp: now, whole: true})
	}
}

// AddSearch also watches for a new name that s would want.
func (w *Watch) AddSearch(s Search) {
	if i := slices.IndexFunc(w.watched, func(file watched) bool { return file.Path == s.Dir }); i >= 0 {
		w.watched[i].searches = append(w.watched[i].searches, s)
	} else {
		w.AddWhole(w.readAt, []string{s.Dir})
	}
}

// AddOther also asks altered at each check.
func (w *Watch) AddOther(altered func() bool) { w.others = append(w.others, altered) }

// settledBy returns a stamp that matches nothing if the file had only just
// changed, since a second change could hide behind the same time.
func (s stamp) settledBy(read time.Time) stamp {
	if read.Sub(time.Unix(0, s.changed)).Abs() < s.lag() {
		s.changed = -1
	}
	return s
}

// lag allows for a file system that keeps only whole seconds, or pairs of them.
func (s stamp) lag() time.Duration {
	if s.changed%int64(time.Second) == 0 {
		return 2*time.Second + clockTick
	}
	return clockTick
}

const (
	// checksBeforeNotices is how many checks show that asking for notices will pay.
	checksBeforeNotices = 4
	// maxNoticed leaves the user's share of inotify to editors and dev servers.
	maxNoticed = 256
)

// Listen lets w ask the kernel for notices, which spare a check most of its work. The caller
// must add nothing more to w, and must close it.
func (w *Watch) Listen() *Watch {
	w.untilNotices = checksBeforeNotices
	return w
}

// Close ends the notices.
func (w *Watch) Close() {
	w.notices.close()
	w.notices, w.untilNotices = nil, 0
	for i := range w.watched {
		w.watched[i].noticed, w.watched[i].isQuiet = false, false
	}
}

func (w *Watch) takeNotices() {
	if !w.notices.take() {
		w.Close()
		w.Listen()
	}
	if w.untilNotices == 1 {
		w.notices = openNotices()
		for i := range min(len(w.watched), maxNoticed) {
			w.notices.add(&w.watched[i])
		}
	}
	w.untilNotices = max(w.untilNotices-1, 0)
}

// Check looks for changes since the last call.
func (w *Watch) Check() Change {
	change, start := Untouched, time.Now()
	w.takeNotices()
	w.touched = nil
	for i := range w.watched {
		file := &w.watched[i]
		if file.isQuiet {
			continue
		}
		now := stampAt(file.Path)
		if now == file.stamp {
			file.isQuiet = file.noticed
			continue
		}
		if file.whole || now.identity != file.stamp.identity || !file.hasSameChildren() || file.hasNewName(w.readAt) {
			return Altered
		}
		change, file.stamp, w.touched = Touched, now.settledBy(start), append(w.touched, file.Path)
	}
	if slices.ContainsFunc(w.others, func(altered func() bool) bool { return altered() }) {
		return Altered
	}
	return change
}

// TouchedDirs says where the last check found the change that it called [Touched].
func (w *Watch) TouchedDirs() []string { return w.touched }

// hasSameChildren reports whether each name that was looked up in e leads where it did.
func (e *entry) hasSameChildren() bool {
	for _, child := range e.children {
		var was identity
		if child.Info != nil {
			was = stampOf(child.Info).identity
		}
		if stampAt(child.Path).identity != was || (child.target != "" && look(child.Path).target != child.target) {
			return false
		}
	}
	return true
}

// hasNewName reports whether a search would find something that it may not have found at readAt.
func (w *watched) hasNewName(readAt time.Time) (found bool) {
	if len(w.searches) == 0 {
		return false
	}
	var buffer [4 << 10]byte
	err := Scan(w.Path, buffer[:], func(name string, isDir bool) {
		// One that is recent may have come between the listing and a later look at it.
		if child := w.children[name]; !found && (child == nil || child.Info == nil || child.ChangedSince(readAt)) {
			found = slices.ContainsFunc(w.searches, func(s Search) bool { return s.Wants(name, isDir) })
		}
	})
	return found || err != nil
}

// IsUnchanged reports whether f is surely as it was when it was looked at, at read.
func (f File) IsUnchanged(read time.Time) bool {
	return f.Info != nil && stampAt(f.Path) == stampOf(f.Info).settledBy(read)
}

// ChangedSince reports whether f was made or changed at about that time, or later.
func (f File) ChangedSince(start time.Time) bool {
	return f.Info != nil && stampOf(f.Info).changed >= start.Add(-stampOf(f.Info).lag()).UnixNano()
}

// Version differs after any change to f. It is "" where a change could go unnoticed.
func (f File) Version() string {
	if f.Inode() == 0 || f.ChangedSince(time.Now()) {
		return ""
	}
	return strconv.FormatUint(f.Inode(), 36) + "-" + strconv.FormatInt(stampOf(f.Info).changed, 36) + "-" + strconv.FormatInt(f.Info.Size(), 36)
}

// Inode is f's number, or 0 if it is absent or this system is not Linux.
func (f File) Inode() uint64 {
	if f.Info == nil {
		return 0
	}
	return stampOf(f.Info).inode
}

// ChangeTime is in nanoseconds, or 0 if f is absent.
func (f File) ChangeTime() int64 {
	if f.Info == nil {
		return 0
	}
	return stampOf(f.Info).changed
}
