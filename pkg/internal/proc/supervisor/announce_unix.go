//go:build unix

package supervisor

import (
	"slices"
	"time"

	"zuno/pkg/internal/proc/wire"
)

// routePoll is how often a private network's counts are read for a watched command.
const routePoll = time.Second

// announce tells Zuno of c's first refusal, if it is watched. The caller holds the lock.
func (s *Supervisor) announce(c *command, refusal wire.Refusal) {
	if c.Watched {
		c.Watched = false
		s.send(&wire.Refused{ID: c.ID, Refusal: refusal})
	}
}

// watchRoutes looks for a try to leave a private network, of which no event tells.
func (s *Supervisor) watchRoutes(id wire.ID) {
	time.AfterFunc(routePoll, func() {
		s.withCommand(id, func(c *command) {
			if slices.ContainsFunc(c.before.refusalsSince(), func(r wire.Refusal) bool { return r.Kind == wire.RefusedRoute }) {
				s.announce(c, wire.Refusal{Kind: wire.RefusedRoute})
			} else {
				s.watchRoutes(id)
			}
		})
	})
}
