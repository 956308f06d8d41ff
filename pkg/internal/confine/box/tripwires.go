package box

import (
	"sync"
	"time"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/tripwire"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/sys/lookup"
)

// tripwires are armed from before a command is released until its sandbox has no
// process left and has been checked. What changes at other times is the host's doing.
// A nil one, as an unconfined run has, does nothing.
type tripwires struct {
	posted   sync.Once
	post     func()
	sentinel *tripwire.Sentinel
	postErr  error

	mu       sync.Mutex
	watch    *tripwire.Watch
	armed    bool
	starting int
}

func newTripwires(l *layout.Layout, helpers string) *tripwires {
	watch := tripwire.New(l)
	t := &tripwires{watch: watch}
	t.post = func() {
		if watch.CanTrip() {
			t.sentinel, t.postErr = tripwire.Post(watch, helpers)
		}
	}
	return t
}

// prepare starts the sentinel in the background, which saves enter the wait.
func (t *tripwires) prepare() { go t.posted.Do(t.post) }

// enter and leave go around the start of each command. After that, the supervisor is busy.
func (t *tripwires) enter(supervisor client.Supervisor) error {
	if t == nil {
		return nil
	}
	if t.posted.Do(t.post); t.postErr != nil {
		return t.postErr
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		if err := t.sentinel.Arm(t.watch, supervisor.PID()); err != nil {
			return err
		}
	}
	t.armed = true
	t.starting++
	return nil
}

func (t *tripwires) leave() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.starting--
	}
}

// check returns what it found and repaired, and whether the tripwires are still armed.
func (t *tripwires) check(supervisor client.Supervisor) (warnings []string, armed bool) {
	if t == nil {
		return nil, false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		return nil, false
	}
	// This is asked first: a process could write after the check, and then end.
	quiet := t.starting == 0 && !supervisor.Busy()
	if warnings = t.watch.Check(); quiet {
		t.armed = false
		t.sentinel.Disarm()
	}
	return warnings, t.armed
}

// accept takes a newer layout of the same sandbox for how things should stand,
// if only the host can have made the difference.
func (t *tripwires) accept(now *layout.Layout) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		t.watch = tripwire.New(now)
	}
}

// include watches what a sandbox is about to be shown.
func (t *tripwires) include(now *layout.Layout, growth layout.Growth, supervisor client.Supervisor) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watch.Include(now, growth.Holds); !t.armed {
		return nil
	}
	return t.sentinel.Arm(t.watch, supervisor.PID())
}

// renewTop spares later checks a search of the workspace's top for a change that did not matter.
func (t *tripwires) renewTop(l *layout.Layout, top lookup.File, readAt time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		t.watch.RenewTop(l, top, readAt)
	}
}

// unreported returns, once, what was found after an earlier run had been killed.
func (t *tripwires) unreported() []string {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.watch.Unreported()
}

func (t *tripwires) close() {
	if t == nil {
		return
	}
	t.posted.Do(func() {})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sentinel.Dismiss()
	t.sentinel = nil
}
