package box

import (
	"slices"
	"time"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

// patrolEvery is how often the tripwires are checked for as long as they are armed.
const patrolEvery = 250 * time.Millisecond

// schedule starts the next patrol. The caller holds t.mu.
func (t *tripwires) schedule(supervisor client.Supervisor, wait time.Duration) {
	if t.timer == nil && t.armed && t.watch.CanTrip() {
		t.timer = time.AfterFunc(wait, func() { t.patrol(supervisor) })
	}
}

func (t *tripwires) patrol(supervisor client.Supervisor) {
	start := time.Now()
	if t.whenIdle == nil || !t.whenIdle() {
		t.glance(supervisor)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timer = nil
	t.schedule(supervisor, max(patrolEvery, 10*time.Since(start))) // a large workspace must not keep a core busy
}

// glance checks while a command runs. What it finds waits for the next check.
func (t *tripwires) glance(supervisor client.Supervisor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		return
	}
	found := t.watch.Glance()
	t.rearm(supervisor)
	for _, report := range found.Reports {
		if !slices.Contains(t.pending, report) {
			t.pending = append(t.pending, report)
			t.sentinel.Note(report)
		}
	}
	if found.Insistent != "" && t.failure == nil {
		t.failure = policy.Errorf(policy.InvalidPath, "the command was ended, because %s, which the host could run, kept coming back", found.Insistent).
			Hint("if it is a setting that the command should write, name it with --write; the command may have done part of its work")
		go supervisor.Close()
	}
}

// rearm tells the sentinel what a check has learnt. The caller holds t.mu.
func (t *tripwires) rearm(supervisor client.Supervisor) {
	if t.watch.WasRevised() {
		_ = t.sentinel.Arm(t.watch, supervisor.PID()) // or else it keeps the earlier one
	}
}

// Failure is why a patrol ended the sandbox, or nil.
func (t *tripwires) Failure() error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failure
}

// patrolIfIdle makes a full check, and reports so, if g has only processes that its commands left.
func (w *Warm) patrolIfIdle(g *generation) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if g != w.current || g.commands > 0 {
		return false
	}
	found, persists := g.tripwires.check(g.supervisor)
	if w.warnings = slices.Concat(w.warnings, found); persists {
		w.endBackground(g)
	}
	return true
}

// endBackground ends g's processes, which are putting back what was set aside, unless
// a command is running. The caller holds w.mu.
func (w *Warm) endBackground(g *generation) {
	if g != w.current || g.commands > 0 {
		return
	}
	g.supervisor.Close()
	found, _ := g.tripwires.check(g.supervisor)
	w.warnings = slices.Concat(w.warnings, found, []string{"the sandbox's background processes were ended, since protected files kept changing"})
}
