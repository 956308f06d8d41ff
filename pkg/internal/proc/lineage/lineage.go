// Package lineage works out which processes descend from a command, from one
// process table after another. It is for macOS, which has no subreaper.
package lineage

// Process is a row of the process table.
type Process struct {
	PID, Session int
	// ID is never used twice. ParentID stays as it was when the parent dies.
	ID, ParentID uint64
}

// Tracker remembers the trees of commands, each under a tag.
type Tracker[Tag comparable] struct {
	shared   int
	members  map[uint64]member[Tag]
	sessions map[int]Tag
}

type member[Tag comparable] struct {
	tag Tag
	// missed is set by a table that lacks it. Its last child may only show in the next.
	missed bool
}

// New returns a tracker. The shared session also holds processes of others, so
// being in it proves nothing.
func New[Tag comparable](sharedSession int) *Tracker[Tag] {
	return &Tracker[Tag]{shared: sharedSession, members: map[uint64]member[Tag]{}, sessions: map[int]Tag{}}
}

// Add puts a process in a tree.
func (t *Tracker[Tag]) Add(p Process, tag Tag) {
	t.members[p.ID] = member[Tag]{tag: tag}
	if p.Session != t.shared {
		t.sessions[p.Session] = tag
	}
}

// Update takes the whole process table, and returns the tag of each PID in it
// that belongs to a tree.
func (t *Tracker[Tag]) Update(table []Process) map[int]Tag {
	found, alive, sessions := map[int]Tag{}, map[uint64]bool{}, map[int]Tag{}
	for before := -1; before != len(found); {
		before = len(found)
		for _, p := range table {
			if tag, ok := t.tagOf(p); ok && !alive[p.ID] {
				t.Add(p, tag)
				found[p.PID], alive[p.ID], sessions[p.Session] = tag, true, tag
			}
		}
	}
	for id, m := range t.members {
		if m.missed {
			delete(t.members, id)
		} else if !alive[id] {
			t.members[id] = member[Tag]{m.tag, true}
		}
	}
	// The number of an empty session may be given to a stranger.
	delete(sessions, t.shared)
	t.sessions = sessions
	return found
}

func (t *Tracker[Tag]) tagOf(p Process) (Tag, bool) {
	for _, id := range [...]uint64{p.ID, p.ParentID} {
		if m, ok := t.members[id]; ok {
			return m.tag, true
		}
	}
	tag, ok := t.sessions[p.Session]
	return tag, ok
}
