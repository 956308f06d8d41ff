package box

import (
	"slices"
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
	// repaired has the paths of each check that found something, since the wires were armed.
	repaired [][]string
}

// maxTrips is how many checks may find something while one sandbox stays busy.
const maxTrips = 16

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
		t.watch.Arm()
		if err := t.sentinel.Arm(t.watch, supervisor.PID()); err != nil {
			t.watch.Disarm()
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

// check returns what has been found and repaired since the last one, and whether
// the processes that are left keep making such things.
func (t *tripwires) check(supervisor client.Supervisor) (warnings []string, persists bool) {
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
	repairs, repaired := t.watch.Check()
	warnings = tripwire.AddNew(tripwire.AddNew(t.pending, repairs), t.watch.Replaced(quiet))
	if len(t.pending) > 0 {
		t.pending = nil
		t.sentinel.Note("")
	}
	if quiet {
		t.disarm()
		return warnings, false
	}
	t.rearm(supervisor)
	return warnings, len(repaired) > 0 && t.noteTrip(repaired)
}

// noteTrip reports whether one of these paths has come back, or there have been too many trips.
func (t *tripwires) noteTrip(repaired []string) bool {
	if len(t.repaired) == maxTrips {
		return true
	}
	earlier := slices.Concat(t.repaired...)
	t.repaired = append(t.repaired, repaired)
	slices.Sort(earlier)
	return slices.ContainsFunc(repaired, func(path string) bool {
		_, found := slices.BinarySearch(earlier, path)
		return found
	})
}

func (t *tripwires) disarm() {
	t.armed, t.repaired = false, nil
	t.watch.Disarm()
	t.sentinel.Disarm()
	if t.timer != nil && t.timer.Stop() {
		t.timer = nil
	}
}

// accept takes a newer layout of the same sandbox for how things should stand,
// if only the host can have made the difference. Otherwise it takes only the names.
func (t *tripwires) accept(now *layout.Layout, supervisor client.Supervisor) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		t.watch.Close()
		t.watch = tripwire.New(now)
	} else if t.watch.IncludeNames(now) {
		return t.sentinel.Arm(t.watch, supervisor.PID())
	}
	return nil
}

// include watches what a sandbox is about to be shown.
func (t *tripwires) include(now *layout.Layout, growth layout.Growth, supervisor client.Supervisor) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watch.Include(now, growth.Holds); !t.armed {
		return nil
	}
	t.watch.Arm()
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
	t.watch.Close()
}
