package bwrap

import (
	"io/fs"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/mount"
)

// CanAdd reports whether this host lets Zuno mount in the sandbox once it runs.
func (p *Pending) CanAdd() bool { return p.refused == nil }

// Show adds more of the host's files to a sandbox that is running. Each graft is built
// whole in a copy of the host's mounts, so that no process sees it without its masks.
func (p *Pending) Show(growth layout.Growth) error {
	ns, err := mount.OpenNamespace(p.launch.InitPID, p.namespace)
	if err != nil {
		return err
	}
	defer ns.Close()
	var mounts []layout.Mount
	for _, graft := range growth {
		if mounts = append(mounts, graft.Mounts...); graft.Around.Kind == mount.Home && !graft.Top().Swaps {
			p.shownInHome = append(p.shownInHome, graft.Top())
		}
	}
	// The points that are left out would be cleared away.
	if home := p.layout.Home; home.Store != nil {
		if err := home.Store.Prepare(slices.Concat(homePoints(home.Path, p.made), homePoints(home.Path, p.shownInHome))); err != nil {
			return err
		}
	}
	w := scriptWriter{Script: mountScript(mounts, "", "", false)}
	clones := make([]mount.Handle, len(growth))
	for i, graft := range growth {
		if graft.Top().Kind != mount.Link {
			clones[i] = w.Clone(w.Open(graft.Top().Target))
		}
	}
	w.Join()
	for i, graft := range growth {
		if graft.Top().Swaps {
			w.Detach(graft.Top().Target)
		} else if kind := graft.Around.Kind; !kind.IsHosts() && (kind != mount.Home || p.layout.Home.Store == nil) {
			w.makeRoomFor(graft)
		}
		if graft.Top().Kind != mount.Link {
			w.attachAndClose(clones[i], graft.Top().Target)
		}
	}
	return w.Run(ns)
}

// makeRoomFor makes a graft's mount point, or its link, in one of the sandbox's own directories.
func (w *scriptWriter) makeRoomFor(graft layout.Graft) {
	top, around := graft.Top(), graft.Around
	if around.Kind != mount.Private {
		if w.own = map[string]bool{around.Target: true}; top.Kind == mount.Link {
			w.makeLink(top)
		} else {
			w.makeMountPoint(top.Target, top.IsDir())
		}
		return
	}
	// This one is read-only, so it is written through a copy of its mount. No command has left a link there.
	dir, name := w.Clone(w.Open(around.Target)), top.Target[len(around.Target)+1:]
	w.Allow(dir, mount.ReadOnly)
	for end := range name {
		if name[end] == filepath.Separator {
			w.MakeIn(dir, name[:end], fs.ModeDir|0o755)
		}
	}
	switch {
	case top.Kind == mount.Link:
		w.Symlink(dir, name, top.Link)
	case top.IsDir():
		w.MakeIn(dir, name, fs.ModeDir|0o755)
	default:
		w.MakeIn(dir, name, 0o444)
	}
}
