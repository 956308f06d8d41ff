package layout

import (
	"errors"
	"path/filepath"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// Cover is a path that must stay hidden, filtered or protected whatever the host
// does to it. The kernel takes a mount off a name that is removed or renamed over.
type Cover struct {
	// Mount is what was put there. For a file that needed no filtering, its Kind
	// is [mount.Readable].
	Mount
	// OnHost means that the directory around it is the host's, so that a command
	// sees whatever takes its name.
	OnHost bool

	layout *Layout
	screen *screen
}

// Covers lists them, each directory before what is in it.
func (l *Layout) Covers() (covers []Cover) {
	add := func(m Mount, s *screen) {
		around := l.accessAt(filepath.Dir(m.Target))
		if onHost := !around.replaced && !around.hidden && !around.lockedAway; onHost || (s != nil && s.Info != nil) {
			covers = append(covers, Cover{Mount: m, OnHost: onHost, layout: l, screen: s})
		}
	}
	contents := map[string]string{}
	for _, m := range l.Mounts {
		if m.Kind == mount.Made {
			contents[m.Target] = m.Content
		}
		// A protected path that appears is for the tripwires: a command may have made it.
		if m.Kind == mount.Hidden || (m.Kind == mount.Protected && m.IsPresent()) {
			add(m, nil)
		}
	}
	for _, s := range l.screened {
		m := Mount{Kind: mount.Readable, Target: s.Path, Source: s.File}
		if content, made := contents[s.Path]; made {
			m.Kind, m.Content = mount.Made, content
			// It stays protected if the host takes the credential out.
			if protected := l.tree.nearest(s.Path).claimOf(mount.Protected); protected != nil {
				add(*protected, nil)
			}
		}
		add(m, s)
	}
	return covers
}

// IsScreened reports whether the file's content matters, and not only its identity.
func (c Cover) IsScreened() bool { return c.screen != nil }

// Again returns the mounts that cover the file that is at c's path now. If urgent,
// a command can do what it must not until they are made.
func (c Cover) Again(now File, replaced bool) (mounts []Mount, urgent bool, err error) {
	l, m := c.layout, c.Mount
	fallen := replaced && c.OnHost
	if !now.IsDir() && !now.Info.Mode().IsRegular() {
		if !fallen {
			return nil, false, nil
		}
		if m.Kind == mount.Protected {
			return nil, true, errors.New("it is no longer a file or a directory")
		}
		// What a link leads to is covered in its place.
		now = lookup.Follow(now.Path).File
		if a := l.accessAt(now.Path); now.Info == nil || a.replaced || a.hidden || paths.Within(l.Workspace.Path, now.Path) || (!now.IsDir() && !now.Info.Mode().IsRegular()) {
			return nil, false, nil
		}
	}
	if private, ok := l.privateConfigAt(now.Path); ok {
		if !fallen {
			return nil, false, nil
		}
		return append(l.pinsFor(now.Path), private), true, nil
	}
	m.Target, m.Source, urgent = now.Path, now, fallen
	if c.screen != nil {
		if now.IsDir() {
			return nil, false, nil
		}
		s := screen{options: c.screen.options}
		s.read(now, new(lookup.Resolver))
		made, needed := s.copy()
		seesHosts := fallen || (!replaced && c.Kind != mount.Made)
		dir := l.tree.nearest(filepath.Dir(now.Path))
		made.ByLink = !dir.access.inRoot && !dir.access.inTemporary && dir.holdsCredential()
		if (seesHosts && !needed && (!fallen || !made.ByLink)) || (!seesHosts && c.Kind == mount.Made && made.Content == c.Content) {
			return nil, false, nil
		}
		// Nothing can be mounted over a file that the host has removed.
		made.Swaps = !c.OnHost
		m, urgent = made, seesHosts && needed
	}
	return append(l.pinsFor(m.Target), m), urgent, nil
}

// pinsFor keeps a command from moving a path away with a directory above it.
func (l *Layout) pinsFor(path string) (pins []Mount) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir) && l.accessAt(filepath.Dir(dir)).inRoot; dir = filepath.Dir(dir) {
		if l.accessAt(dir).writable() {
			pins = append(pins, Mount{Kind: mount.Pin, Target: dir})
		}
	}
	return pins
}
