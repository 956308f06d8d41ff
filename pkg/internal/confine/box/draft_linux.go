package box

import (
	"errors"
	"os"
	"slices"
	"sync"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

// draftSlots has a *draftSlot for each draft's directory that this process has used.
var draftSlots sync.Map

// draftSlot leads file operations to the sandbox that has a draft.
type draftSlot struct {
	// RWMutex is held to read by a file operation, and to write while a sandbox comes or goes.
	sync.RWMutex
	mounted *mountedDraft
	// borrowing is held while a sandbox is built for one file operation, which others wait for.
	borrowing sync.Mutex
}

func slotOf(place *draft.Place) *draftSlot {
	slot, _ := draftSlots.LoadOrStore(place.Dir, new(draftSlot))
	return slot.(*draftSlot)
}

// mountedDraft is the draft of one sandbox. A nil one does nothing.
type mountedDraft struct {
	*draft.Draft
	slot *draftSlot
	// top is the workspace as commands see it.
	top      *os.File
	topErr   error
	readOnly bool
	// refresh has the overlay show the workspace as it is now.
	refresh func() error
	// sandbox is set once it is ready, and warm means that it may have run commands before.
	sandbox client.Supervisor
	warm    bool
	once    sync.Once
}

// holdDraft takes the draft while bwrap starts, and keeps its slot locked for finishLaunch.
func (in *instance) holdDraft(pending *bwrap.Pending) error {
	slot := slotOf(in.layout.Draft)
	if !in.borrowed {
		slot.borrowing.Lock()
	}
	slot.Lock()
	taken, err := takeDraft(in.policy, in.layout)
	if err != nil {
		pending.Cancel()
		in.unlockSlot()
		return err
	}
	in.draft = &mountedDraft{Draft: taken, slot: slot, readOnly: !in.layout.CanWrite(in.layout.Workspace.Path), refresh: pending.RefreshDraft, warm: in.options.Warm}
	pending.HoldLock(taken.Lock())
	return nil
}

func (in *instance) unlockSlot() {
	slot := slotOf(in.layout.Draft)
	if slot.Unlock(); !in.borrowed {
		slot.borrowing.Unlock()
	}
}

func takeDraft(p policy.Policy, l *layout.Layout) (*draft.Draft, error) {
	store, err := draft.OpenStore(l.Workspace.Path, func(text string) { l.Warnings = append(l.Warnings, text) })
	if err != nil {
		return nil, err
	}
	taken, err := store.Use(l.Draft.Name)
	if err == nil {
		if err = taken.Guard(slices.Concat(p.ProtectedPaths, p.HiddenPaths)); err != nil {
			taken.Close()
		}
	}
	return taken, err
}

// begin and its result go around each command.
func (d *mountedDraft) begin() (end func() error, err error) {
	if d == nil {
		return func() error { return nil }, nil
	}
	return d.enter(true, d.warm)
}

func (d *mountedDraft) enter(writes, mayBeStale bool) (end func() error, err error) {
	// A refresh would pass over the files that a process has open, and part others from their watchers.
	idle := !d.sandbox.Busy()
	if end = func() error { return nil }; writes && !d.readOnly {
		end, err = d.BeginCommand(idle)
	}
	if err == nil && idle && mayBeStale {
		if err = d.refresh(); err != nil {
			return nil, errors.Join(err, end())
		}
	}
	return end, err
}

// close calls endProcesses, and lets another sandbox take the draft once the overlay has gone.
func (d *mountedDraft) close(endProcesses func()) {
	if d == nil {
		endProcesses()
		return
	}
	d.once.Do(func() {
		d.slot.borrowing.Lock()
		defer d.slot.borrowing.Unlock()
		d.release(endProcesses)
	})
}

func (d *mountedDraft) release(endProcesses func()) {
	d.slot.Lock()
	defer d.slot.Unlock()
	d.slot.mounted = nil
	draft.Unmount(d.top, endProcesses)
	d.Close()
}

// InDraft calls act with the top of a draft, as the commands of this process's
// sandbox for it see it. If there is none, one is built under p for the call.
func InDraft(p policy.Policy, place *draft.Place, writes bool, act func(top *os.File) error) error {
	slot := slotOf(place)
	slot.borrowing.Lock()
	if slot.mounted == nil {
		defer slot.borrowing.Unlock()
		in, err := newInstance(p, layout.Command{}, client.Options{})
		if err != nil {
			return err
		}
		in.borrowed = true
		if err := in.configure([3]*os.File{}); err != nil {
			return err
		}
		if err := in.awaitReady(); err != nil {
			return err
		}
		defer in.close(new(Result))
		defer in.draft.once.Do(func() { in.draft.release(in.supervisor.Close) })
		return in.draft.use(writes, act)
	}
	slot.RLock()
	defer slot.RUnlock()
	slot.borrowing.Unlock()
	return slot.mounted.use(writes, act)
}

func (d *mountedDraft) use(writes bool, act func(top *os.File) error) error {
	end, err := d.enter(writes, true)
	if err != nil {
		return err
	}
	return errors.Join(act(d.top), end())
}
