package box

import (
	"slices"
	"time"
)

// patrolEvery is how long a background process can keep a file that the host would run.
const patrolEvery = 250 * time.Millisecond

// patrol goes on checking g's tripwires while processes that its commands left are
// running. If they trip them a second time, they are putting back what was set
// aside, and are ended. The caller holds w.mu.
func (w *Warm) patrol(g *generation) {
	if g.patrolled {
		return
	}
	g.patrolled = true
	time.AfterFunc(patrolEvery, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if g.patrolled = false; g != w.current || g.commands > 0 {
			return
		}
		found, armed := g.tripwires.check(g.supervisor)
		w.warnings = slices.Concat(w.warnings, found)
		w.afterCheck(g, len(found) > 0, armed)
	})
}

// afterCheck decides what becomes of g's background processes. The caller holds w.mu.
func (w *Warm) afterCheck(g *generation, tripped, armed bool) {
	if g != w.current || g.commands > 0 {
		return
	}
	if armed && tripped && g.tripped {
		g.supervisor.Close()
		var found []string
		found, armed = g.tripwires.check(g.supervisor)
		w.warnings = slices.Concat(w.warnings, found, []string{"the sandbox's background processes were ended, since protected files kept changing"})
	}
	if g.tripped = armed && (tripped || g.tripped); armed {
		w.patrol(g)
	}
}
