package layout

import (
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/hardlink"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// Graft is a part of the host's files that a running sandbox can be shown in one step.
type Graft struct {
	// Mounts are the graft's top, and then all that must be in place below it.
	Mounts []Mount
	// Around is the sandbox's mount that holds the top.
	Around Mount
}

// Top is the mount that holds the others.
func (g Graft) Top() Mount { return g.Mounts[0] }

// Growth is what a newer layout shows and an older one does not.
type Growth []Graft

// Holds reports whether path is in any graft.
func (g Growth) Holds(path string) bool {
	return slices.ContainsFunc(g, func(graft Graft) bool { return paths.Within(path, graft.Top().Target) })
}

// Growth finds what can be added to a sandbox of l to show what now does. It is empty if
// any part cannot be.
//
// A process never gains a Landlock rule. But the rules for the private home and the temporary
// directories reach whatever is mounted in them, so those are where a sandbox can grow.
func (l *Layout) Growth(now *Layout) (growth Growth) {
	had := make(map[place]os.FileInfo, len(l.Mounts))
	for _, m := range l.Mounts {
		had[place{m.Kind, m.Target}] = m.Source.Info
	}
	for _, m := range now.Mounts {
		if last := len(growth) - 1; last >= 0 && growth[last:].Holds(m.Target) {
			if m.IsPresent() {
				growth[last].Mounts = append(growth[last].Mounts, m)
			}
		} else if was, known := had[place{m.Kind, m.Target}]; (!known && l.couldShow(m)) || (known && l.couldSwap(m, was)) {
			m.Swaps = known
			growth = append(growth, Graft{Mounts: []Mount{m}, Around: l.mountAround(m.Target)})
		}
	}
	if len(growth) == 0 {
		return nil
	}
	// A process may be inside what is there, where no later cover would reach it.
	inTheWay := func(m Mount) bool {
		return m.IsPresent() && m.Kind != mount.Readable && m.Kind != mount.Link && m.Kind != mount.Private && growth.Holds(m.Target)
	}
	if slices.ContainsFunc(l.Mounts, inTheWay) || growth.Holds(l.Workspace.Path) || growth.Holds(l.Cache.Path) ||
		slices.ContainsFunc(l.Covers(), func(c Cover) bool { return growth.Holds(c.Target) }) ||
		slices.ContainsFunc(now.Mounts, func(m Mount) bool { return !canBeGrafted(m) && growth.Holds(m.Target) }) ||
		slices.ContainsFunc(growth, func(g Graft) bool { return !l.hasRoomIn(g.Around) }) {
		return nil
	}
	return growth
}

func (l *Layout) couldShow(m Mount) bool {
	a := l.accessAt(m.Target)
	if !a.inTemporary || a.inRoot || a.hidden {
		return false
	}
	return m.Kind == mount.Writable || (a.replaced && slices.Contains([]mount.Kind{mount.Readable, mount.Private, mount.Made, mount.Link}, m.Kind))
}

// couldSwap is for what the host has replaced. A file that is screened is kept up to date as a [Cover].
func (l *Layout) couldSwap(m Mount, was os.FileInfo) bool {
	n := l.tree.nearest(m.Target)
	return m.Kind == mount.Readable && n.access.inTemporary && n.screen == nil && m.IsPresent() && !os.SameFile(was, m.Source.Info)
}

func canBeGrafted(m Mount) bool {
	return !m.ByLink && !slices.Contains([]mount.Kind{mount.Pin, mount.Socket, mount.Device, mount.Temporary, mount.Home}, m.Kind)
}

func (l *Layout) mountAround(path string) (deepest Mount) {
	for _, m := range l.Mounts {
		if m.IsPresent() && m.Kind != mount.Pin && paths.Within(filepath.Dir(path), m.Target) {
			deepest = m
		}
	}
	return deepest
}

// hasRoomIn is false for an empty directory, which is one and the same in every place.
func (l *Layout) hasRoomIn(around Mount) bool {
	return around.Kind != mount.Private ||
		slices.ContainsFunc(l.Mounts, func(m Mount) bool { return m.IsPresent() && paths.Within(filepath.Dir(m.Target), around.Target) })
}

// Inherit gives l, which has grown from old, what only [Open] sets.
func (l *Layout) Inherit(old *Layout, growth Growth) {
	if l.Cache, l.Home = old.Cache, old.Home; old.Cache.Installations == nil {
		return
	}
	was := old.Cache.Installations
	s := &hardlink.Separator{Roots: slices.Clone(was.Roots), Notes: was.Notes, CanWrite: l.CanWrite}
	for m := range l.OfKind(mount.Writable) {
		if growth.Holds(m.Target) && hardlink.IsProject(m.Target) {
			s.Roots = append(s.Roots, m.Target)
		}
	}
	s.Stores = slices.DeleteFunc(slices.Clone(was.Stores), func(path string) bool { return slices.Contains(s.Roots, path) })
	l.Cache.Installations = s
}

// GuardsAlike reports whether l and now need the same tripwires, but for those in growth.
func (l *Layout) GuardsAlike(now *Layout, growth Growth) bool {
	others := slices.DeleteFunc(slices.Clone(now.Guards.Names), func(name File) bool { return growth.Holds(name.Path) })
	return slices.EqualFunc(l.Guards.Names, others, func(a, b File) bool { return a.Path == b.Path })
}
