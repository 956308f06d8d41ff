// Package tripwire looks, during and after a command, at what no mount can protect: links, and
// names that did not exist. It renames what should not be there, and deletes nothing,
// since it cannot tell a command's work from the user's.
package tripwire

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/dirlock"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// Watch is how things stood before a command. It is plain data, so that a
// [Sentinel] can make the same check from a copy.
type Watch struct {
	workspace, home string
	// store is as in [layout.Guards].
	store string
	// granted is the Git directory that the command may write, or "".
	granted string
	// unreported is the file for findings that nobody could be told of.
	unreported string
	readAt     time.Time
	// writable has each mount's target, and says whether a command can write there.
	writable map[string]bool
	// names, controls, lifted and checkouts are as in [layout.Guards]. What is spared is not judged by content.
	names, controls           []entry
	spared, lifted, checkouts []string
	links                     []entry
	devices                   []entry
	// configs are the protected ones. Each target is what [hostrun.Risks] found there.
	configs []entry
	// covers are the mounts that protect, as [coverOf] has them.
	covers []entry
	// doubts are the covers and links that no running sandbox vouched for on the board, when w joined that.
	doubts []entry
	board  *dirlock.Board
	joined bool
	// gitSession is [gitgrant.Session.Dir].
	gitSession string
	glances
	// missing says since when each name that was present has not been.
	missing map[string]time.Time
	// revised is for [Watch.WasRevised].
	revised bool

	// top, as it was at topReadAt, and its entries only save time: what is unchanged
	// needs no second look.
	top       lookup.File
	topReadAt time.Time
	entries   *hostrun.Top
	// absentConfig is as in [layout.Guards].
	absentConfig string
}

// entry is a path and what was there.
type entry struct {
	path string
	// number is its inode, or a device's mode.
	number  uint64
	present bool
	target  string // of a link
}

func entryOf(file lookup.File) entry {
	return entry{path: file.Path, number: file.Inode(), present: file.Info != nil}
}

// New notes how things stood when l was laid out.
func New(l *layout.Layout) *Watch {
	w := &Watch{
		workspace: l.Workspace.Path, home: paths.Home(), unreported: unreportedFile(l.Workspace.Path), readAt: l.Guards.ReadAt,
		writable: map[string]bool{}, spared: slices.Clone(l.Guards.Lifted), lifted: l.Guards.Lifted, checkouts: l.Guards.Checkouts, devices: deviceModes(),
		top: l.Workspace, absentConfig: l.Guards.AbsentConfig, store: l.Guards.Store,
		topReadAt: l.Guards.ReadAt,
	}
	if l.Guards.Top != nil {
		w.entries = l.Guards.Top.Clone()
	}
	if w.store != "" {
		w.writable[w.store] = true
	}
	for _, m := range l.Mounts {
		if m.IsPresent() && m.Kind != mount.Pin && l.IsWritable(m.Target) && !l.InDraft(m.Target) {
			if w.writable[m.Target] = m.Kind == mount.Writable; m.Kind == mount.Made {
				w.noteConfig(l, m.Target)
			}
			if m.Source.Inode() != 0 && (m.Kind == mount.Protected || (m.Kind == mount.Made && l.IsProtected(m.Target))) {
				w.covers = append(w.covers, coverOf(m.Source))
			}
		}
	}
	for _, file := range l.Guards.Names {
		w.names = append(w.names, entryOf(file))
	}
	for _, file := range l.Guards.Controls {
		w.controls = append(w.controls, entryOf(file))
		w.noteConfig(l, file.Path)
	}
	for _, link := range l.Links {
		found := entryOf(look(link.Path))
		found.target = link.Target
		w.links, w.spared = append(w.links, found), append(w.spared, link.Path)
	}
	if l.Git != nil {
		w.granted, w.spared = l.Git.Repository.Path, append(w.spared, l.Git.Controls...)
		for _, path := range l.Git.Controls {
			w.noteConfig(l, path)
		}
	}
	return w
}

// Include adds what a watch of l has in paths that no command could write until now.
func (w *Watch) Include(l *layout.Layout, isNew func(path string) bool) {
	more := New(l)
	for path, writable := range more.writable {
		if isNew(path) {
			w.writable[path] = writable
		}
	}
	for list, added := range map[*[]entry][]entry{
		&w.names: more.names, &w.controls: more.controls, &w.links: more.links, &w.configs: more.configs, &w.covers: more.covers,
	} {
		*list = slices.Concat(*list, slices.DeleteFunc(added, func(e entry) bool { return !isNew(e.path) }))
	}
	for list, added := range map[*[]string][]string{&w.spared: more.spared, &w.checkouts: slices.Clone(more.checkouts)} {
		*list = slices.Concat(*list, slices.DeleteFunc(added, func(path string) bool { return !isNew(path) }))
	}
}

// IncludeNames takes on l's names, and reports whether that changes w. It trusts nothing more for
// them, since the sandbox's processes may have had a hand in l, and may hold its files open.
func (w *Watch) IncludeNames(l *layout.Layout) (changed bool) {
	present := make(map[string]bool, len(w.names))
	for _, name := range w.names {
		present[name.path] = name.present
	}
	for _, file := range l.Guards.Names {
		wasPresent, known := present[file.Path]
		if !known {
			w.names, present[file.Path], changed = append(w.names, entryOf(file)), file.Info != nil, true
		}
		if _, hadMount := w.writable[file.Path]; file.Info == nil && (wasPresent || hadMount) {
			w.forget(file.Path)
			changed = true
		}
	}
	return changed
}

func (w *Watch) noteConfig(l *layout.Layout, control string) {
	if risks, isConfig := hostrun.Risks(l.Files(), control); isConfig {
		w.configs = append(w.configs, entry{path: control, target: risks})
	}
}

// RenewTop takes the workspace's top as it was at readAt for unchanged. The caller
// has found since then that l still holds. It does nothing if w is of another layout.
func (w *Watch) RenewTop(l *layout.Layout, top lookup.File, readAt time.Time) {
	if w.top.Info != nil && w.readAt.Equal(l.Guards.ReadAt) && top.Path == w.workspace {
		w.top, w.topReadAt = top, readAt
	}
}

// WasRevised reports whether a check since the last call has changed what a [Sentinel] must know.
func (w *Watch) WasRevised() (revised bool) {
	revised, w.revised = w.revised, false
	return revised
}

// EndWith has a sentinel end the Git session in dir too.
func (w *Watch) EndWith(dir string) { w.gitSession = dir }

// isInReach is [layout.Layout.IsInReach].
func (w *Watch) isInReach(path string) bool {
	target, _ := w.mountOver(path)
	_, found := w.writable[target]
	return found
}

// Unreported returns, once, the findings in this workspace that nobody could be told of.
func (w *Watch) Unreported() []string { return takeUnreported(w.unreported) }

// inspection is one check.
type inspection struct {
	*Watch
	reports, repaired []string
	// patient means that a command is running: see [Watch.Glance].
	patient bool
	// insistent is as in [Glimpse].
	insistent string
	// unlocked are the directories that were opened up, with the modes to put back.
	unlocked []lookup.File
	// resolver has what was looked up before any repair.
	resolver lookup.Resolver
	repositories
}

// Check repairs what it can, and returns a line for the user about each finding, and its path.
func (w *Watch) Check() (reports, repaired []string) {
	in := &inspection{Watch: w}
	in.inspect()
	w.glances = glances{}
	return in.reports, in.repaired
}

func (in *inspection) inspect() {
	if in.CanTrip() {
		if in.entries == nil {
			in.entries = hostrun.NewTop(in.workspace)
		}
		in.forgetSetAside()
		in.settleDoubts()
		in.noteRemoved()
		for _, link := range in.links {
			in.checkLink(link)
		}
		topIsSame := in.top.IsUnchanged(in.topReadAt)
		for _, name := range in.names {
			if name.present || (topIsSame && filepath.Dir(name.path) == in.workspace) {
				continue
			}
			// With every name to look for, one listing of the top is quicker.
			if topIsSame || in.leadsAnywhere(name.path) {
				in.checkAbsent(name.path)
			}
		}
		in.checkRepositories(topIsSame)
		in.relock()
	}
	in.restoreModes()
}

func (in *inspection) leadsAnywhere(path string) bool {
	found := in.follow(path)
	return len(found.Links) > 0 || !os.IsNotExist(found.Err)
}

// CanTrip reports whether a command can write any of the host's files.
func (w *Watch) CanTrip() bool { return w.writable[w.workspace] }

// mountOver finds the mount that holds path, and whether a command can write there.
func (w *Watch) mountOver(path string) (target string, writable bool) {
	for ; ; path = filepath.Dir(path) {
		if writable, found := w.writable[path]; found || path == filepath.Dir(path) {
			return path, writable
		}
	}
}

func (w *Watch) isWritable(path string) bool {
	_, writable := w.mountOver(path)
	return writable
}

// forgetSetAside stops trusting what another sandbox's command had made just before
// this one was laid out, and which has been set aside since.
func (in *inspection) forgetSetAside() {
	for _, list := range [...][]entry{in.names, in.controls, in.links} {
		for _, e := range list {
			if !e.present || e.number == 0 {
				continue
			}
			// A directory that was drained has not kept its inode.
			if aside := look(asideName(e.path, e.number)); aside.Inode() == e.number || (aside.IsDir() && look(e.path).Inode() != e.number) {
				in.forget(e.path)
			}
		}
	}
}

// forget is [Watch.distrust] for a path that is known to be absent, so that nothing is left to be replaced.
func (w *Watch) forget(path string) {
	w.distrust(path)
	w.covers = slices.DeleteFunc(w.covers, func(cover entry) bool { return cover.path == path })
}

// distrust takes what was at path before the command for absent.
func (w *Watch) distrust(path string) {
	for _, list := range [...][]entry{w.names, w.controls, w.links} {
		for i := range list {
			list[i].present = list[i].present && list[i].path != path
		}
	}
	w.top.Info, w.revised = nil, true
	delete(w.writable, path)
	w.spared = slices.DeleteFunc(w.spared, func(spared string) bool { return spared == path })
	w.configs = slices.DeleteFunc(w.configs, func(config entry) bool { return config.path == path })
}

// look does not follow a link at the end of path.
func look(path string) lookup.File {
	info, _ := os.Lstat(path)
	return lookup.File{Path: path, Info: info}
}
