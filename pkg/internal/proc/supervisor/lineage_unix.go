//go:build unix

package supervisor

// processRow is a row of the process table.
type processRow struct {
	PID, Session int
	// ID is never used twice. ParentID stays as it was when the parent dies.
	ID, ParentID uint64
}

// lineage works out which processes descend from each command, from one process
// table after another, and remembers each tree under a tag. Only macOS needs it,
// having no subreaper; it makes no system call, so it is tested everywhere.
type lineage[Tag comparable] struct {
	shared   int
	members  map[uint64]member[Tag]
	sessions map[int]Tag
}

type member[Tag comparable] struct {
	tag Tag
	// missed is set by a table that lacks it. Its last child may only show in the next.
	missed bool
}

// newLineage returns an empty one. The shared session also holds processes of others, so
// being in it proves nothing.
func newLineage[Tag comparable](sharedSession int) *lineage[Tag] {
	return &lineage[Tag]{shared: sharedSession, members: map[uint64]member[Tag]{}, sessions: map[int]Tag{}}
}

// add puts a process in a tree.
func (l *lineage[Tag]) add(p processRow, tag Tag) {
	l.members[p.ID] = member[Tag]{tag: tag}
	if p.Session != l.shared {
		l.sessions[p.Session] = tag
	}
}

// update takes the whole process table, and returns the tag of each PID in it
// that belongs to a tree.
func (l *lineage[Tag]) update(table []processRow) map[int]Tag {
	found, alive, sessions := map[int]Tag{}, map[uint64]bool{}, map[int]Tag{}
	for before := -1; before != len(found); {
		before = len(found)
		for _, p := range table {
			if tag, ok := l.tagOf(p); ok && !alive[p.ID] {
				l.add(p, tag)
				found[p.PID], alive[p.ID], sessions[p.Session] = tag, true, tag
			}
		}
	}
	for id, m := range l.members {
		if m.missed {
			delete(l.members, id)
		} else if !alive[id] {
			l.members[id] = member[Tag]{m.tag, true}
		}
	}
	// The number of an empty session may be given to a stranger.
	delete(sessions, l.shared)
	l.sessions = sessions
	return found
}

func (l *lineage[Tag]) tagOf(p processRow) (Tag, bool) {
	for _, id := range [...]uint64{p.ID, p.ParentID} {
		if m, ok := l.members[id]; ok {
			return m.tag, true
		}
	}
	tag, ok := l.sessions[p.Session]
	return tag, ok
}
