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
	// gitSession is for the sentinel to end.
	gitSession string
	// whenIdle is [Warm.patrolIfIdle], or nil.
	whenIdle func() bool

	mu       sync.Mutex
	watch    *tripwire.Watch
	armed    bool
	starting int
	// timer is that of the next patrol, or nil.
	timer *time.Timer
	// pending is what patrols have found since the last check.
	pending []string
	failure error
}

// wireState is how a check left the tripwires.
type wireState uint8

const (
	disarmed wireState = iota
	armed
	tripped // and still armed
)

func newTripwires(l *layout.Layout, helpers, gitSession string) *tripwires {
	watch := tripwire.New(l)
	t := &tripwires{watch: watch, gitSession: gitSession}
	t.post = func() {
		if watch.CanTrip() {
			t.sentinel, t.postErr = tripwire.Post(watch, helpers)
		}
	}
	return t
}

// prepare starts the sentinel while PID 1 is still at work, which saves enter the wait.
func (t *tripwires) prepare() { t.posted.Do(t.post) }

// enter and leave go around the start of each command. After that, the supervisor is busy.
func (t *tripwires) enter(supervisor client.Supervisor) error {
	if t == nil {
		return nil
	}
	if t.prepare(); t.postErr != nil {
		return t.postErr
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		t.watch.EndWith(t.gitSession)
		if err := t.sentinel.Arm(t.watch, supervisor.PID()); err != nil {
			return err
		}
	}
	t.armed = true
	t.starting++
	t.schedule(supervisor, patrolEvery)
	return nil
}

func (t *tripwires) leave() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.starting--
	}
}

// check returns what has been found and repaired since the last one.
func (t *tripwires) check(supervisor client.Supervisor) ([]string, wireState) {
	if t == nil {
		return nil, disarmed
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		return nil, disarmed
	}
	// This is asked first: a process could write after the check, and then end.
	quiet := t.starting == 0 && !supervisor.Busy()
	repairs := t.watch.Check()
	warnings := tripwire.AddNew(tripwire.AddNew(t.pending, repairs), t.watch.Replaced(quiet))
	if len(t.pending) > 0 {
		t.pending = nil
		t.sentinel.Note("")
	}
	if quiet {
		t.disarm()
		return warnings, disarmed
	}
	if t.rearm(supervisor); len(repairs) > 0 {
		return warnings, tripped
	}
	return warnings, armed
}

func (t *tripwires) disarm() {
	t.armed = false
	t.sentinel.Disarm()
	if t.timer != nil && t.timer.Stop() {
		t.timer = nil
	}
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
	t.disarm()
}
