// Package cover keeps a running sandbox's hidden, filtered and protected paths
// covered while the host replaces them, as an editor's save does.
package cover

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

// Keeper looks after one sandbox. A nil one does nothing.
type Keeper struct {
	sandbox Sandbox
	layout  *layout.Layout
	started time.Time

	// stopping cuts short a look that Stop waits for.
	stopping atomic.Bool

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
	failure error
	// places is made at the first look, which a short command never sees.
	places []*place
	loaded bool
	events *events
	late   lateFiles
	// gitView is what the stand-in for Git was last told, if there is one.
	gitView layout.Mount
}

// place is a cover, and the host's file that it was last put on.
type place struct {
	layout.Cover
	// anchor holds that file open, so that no other can get its inode number. It may be -1.
	anchor int
	// fallen means that the mount is no longer there.
	fallen bool
}

// Keep starts to look after a sandbox that was built for l.
func Keep(l *layout.Layout, sandbox Sandbox) *Keeper {
	k := &Keeper{sandbox: sandbox, layout: l, started: time.Now()}
	k.late.layout = l
	k.mu.Lock()
	defer k.mu.Unlock()
	k.timer = time.AfterFunc(pollInterval, k.poll)
	return k
}

// Stop frees everything.
func (k *Keeper) Stop() {
	if k == nil {
		return
	}
	k.stopping.Store(true)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stopped = true
	k.timer.Stop()
	k.events.close()
	for _, p := range k.places {
		p.hold(-1)
	}
	k.places, k.events = nil, nil
}

// Failure is why the keeper ended the sandbox, or nil.
func (k *Keeper) Failure() error {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.failure
}

func (k *Keeper) load() {
	if !k.loaded {
		if k.loaded = true; k.layout.StandsInForGit {
			k.gitView = k.layout.GitView()
		}
		for _, c := range k.layout.Covers() {
			k.places = append(k.places, &place{Cover: c, anchor: -1})
		}
	}
}

// Check covers what has changed without waiting to be told of it, and reports
// whether the sandbox is still sound.
func (k *Keeper) Check() bool {
	if k == nil {
		return true
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.stopped {
		k.load()
		k.check()
	}
	return !k.stopped
}

// check covers what has changed, or else ends the sandbox.
func (k *Keeper) check() {
	if k.cover(k.places); !k.stopped {
		k.coverLate()
	}
}

func (k *Keeper) cover(places []*place) {
	for _, p := range places {
		if k.stopping.Load() {
			k.stopped = true
			return
		}
		urgent, err := k.refresh(p)
		// Landlock keeps such a file unreadable with no mount.
		if err == nil || !urgent || (p.Lasting && landlock.Current() > 0) {
			continue
		}
		k.stopped = true
		k.failure = policy.Errorf(policy.InvalidPath, "the command was ended, because the host replaced %s and Zuno cannot cover it again: %v", p.Target, err).
			Hint("run it again, and leave that path alone meanwhile; the command may have done part of its work")
		go k.sandbox.End()
		return
	}
}

// refresh covers the file that is at p now, if it is new.
func (k *Keeper) refresh(p *place) (urgent bool, err error) {
	info, err := os.Lstat(p.Target)
	if err != nil {
		p.fallen = p.OnHost
		return false, nil //nolint:nilerr // nothing is there to cover
	}
	replaced, edited := p.compare(info)
	if !replaced && !edited && p.anchor >= 0 {
		return false, nil
	}
	anchor := openAnchor(p.Target, info)
	// If nothing held the file, as before the first look, its number may have come round again.
	doubtful := p.anchor < 0 && !replaced && !info.IsDir() && changeTime(info) != changeTime(p.Source.Info)
	var mounts []layout.Mount
	if replaced || edited || doubtful {
		mounts, urgent, err = p.Again(layout.File{Path: p.Target, Info: info}, replaced || (doubtful && p.OnHost))
	}
	if len(mounts) > 0 {
		err = k.sandbox.Add(mounts)
	}
	if err != nil {
		_ = unix.Close(anchor)
		// If it has gone again, the next look will find what follows.
		return urgent && !hasGone(err) && (replaced || p.Kind == mount.Readable), err
	}
	p.hold(anchor)
	p.Source.Info = info
	if p.fallen = len(mounts) == 0 && (p.fallen || (replaced && p.OnHost)); len(mounts) > 0 {
		p.Kind, p.Content = mounts[len(mounts)-1].Kind, mounts[len(mounts)-1].Content
	} else if p.fallen && p.IsScreened() {
		p.Kind = mount.Readable
	}
	return false, nil
}

func hasGone(err error) bool {
	step, isStep := errors.AsType[*mount.Error](err)
	return isStep && errors.Is(step.Err, unix.ENOENT)
}

func (p *place) compare(now fs.FileInfo) (replaced, edited bool) {
	was := p.Source.Info
	if was == nil || !os.SameFile(was, now) {
		return true, false
	}
	return false, p.IsScreened() && (was.Size() != now.Size() || changeTime(was) != changeTime(now))
}

func (p *place) hold(anchor int) {
	if p.anchor >= 0 {
		_ = unix.Close(p.anchor)
	}
	p.anchor = anchor
}

// Adopt makes the sandbox cover what one built for now would. It returns a path
// for which that takes a new sandbox, or "".
func (k *Keeper) Adopt(now *layout.Layout) (stale string) {
	if k == nil {
		return ""
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.stopped {
		return now.Workspace.Path
	}
	k.load()
	k.late.layout = now
	defer k.watchNewPlaces()
	if view := now.GitView(); k.layout.StandsInForGit && view.Content != k.gitView.Content {
		if k.sandbox.Add([]layout.Mount{view}) != nil {
			return "a hidden or protected path"
		}
		k.gitView = view
	}
	known := make(map[identity]*place, len(k.places))
	for _, p := range k.places {
		known[identify(p.Cover)] = p
	}
	for _, c := range now.Covers() {
		p := known[identify(c)]
		delete(known, identify(c))
		isNew := p == nil
		if isNew {
			// A file that is shown anew needs a mount point.
			if !c.OnHost {
				continue
			}
			p = &place{Cover: c, anchor: -1}
			if p.Source.Info = nil; c.IsScreened() {
				p.Kind = mount.Readable
			}
		}
		if _, err := k.refresh(p); err != nil && (!c.Lasting || landlock.Current() == 0) {
			return c.Target
		} else if isNew {
			k.places = append(k.places, p)
		}
	}
	// A mount that is no longer called for cannot be taken off, and a protected path
	// that has gone needs a tripwire, which the caller sets for each absent name.
	absent := map[string]bool{}
	for _, name := range now.Guards.Names {
		absent[name.Path] = name.Info == nil && !now.InDraft(name.Path) // in a draft the mount stays
	}
	for _, p := range known {
		if _, _ = k.refresh(p); !p.OnHost || (!p.fallen && p.Kind != mount.Readable) || (p.Kind == mount.Protected && now.IsGuarded(p.Target) && !absent[p.Target]) {
			return p.Target
		}
	}
	return ""
}

// Include takes on those of now's covers that have just been made, in paths that are new to the sandbox.
func (k *Keeper) Include(now *layout.Layout, isNew func(path string) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.load()
	for _, c := range now.Covers() {
		if isNew(c.Target) && !k.stopped {
			k.places = append(k.places, &place{Cover: c, anchor: -1})
		}
	}
}

// identity tells covers apart.
type identity struct {
	path string
	kind mount.Kind
}

func identify(c layout.Cover) identity {
	if c.IsScreened() {
		return identity{c.Target, mount.Made}
	}
	return identity{c.Target, c.Kind}
}

// Keeps reports whether a change to the host's file at path needs no new sandbox.
func (k *Keeper) Keeps(path string) bool {
	if k == nil {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return path == k.gitView.Target || slices.ContainsFunc(k.places, func(p *place) bool { return p.Target == path })
}
