//go:build unix

package supervisor

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"zuno/pkg/internal/proc/wire"
)

// groupSignals remembers the signals that this process got as a member of its
// group, so that none is passed on to a command that has it already.
//
// On a terminal, Zuno, the supervisor and the command are in one process group,
// as the members of a pipeline are. A signal to the group, such as Ctrl-C, has
// then reached the command already, and one to Zuno alone has not. Zuno cannot
// tell which it got. The supervisor can: it got the first kind too.
type groupSignals struct {
	mu   sync.Mutex
	seen map[os.Signal]time.Time
}

const (
	// ownCopyLag is how long our own copy of a signal may take to arrive.
	ownCopyLag = 50 * time.Millisecond
	// relayLag is how long Zuno may take to pass its copy on.
	relayLag = time.Second
)

func watchGroupSignals() *groupSignals {
	g := &groupSignals{seen: map[os.Signal]time.Time{}}
	arrivals := make(chan os.Signal, 16)
	for _, relayed := range wire.RelayedSignals() {
		// An ignored signal must stay so, for the command to inherit that.
		if !signal.Ignored(relayed) {
			signal.Notify(arrivals, relayed)
		}
	}
	go func() {
		for arrived := range arrivals {
			g.mu.Lock()
			g.seen[arrived] = time.Now()
			g.mu.Unlock()
		}
	}()
	return g
}

// justSent reports whether the whole group was just sent this signal.
func (g *groupSignals) justSent(sent syscall.Signal) bool {
	for deadline := time.Now().Add(ownCopyLag); ; time.Sleep(time.Millisecond) {
		g.mu.Lock()
		when, seen := g.seen[sent]
		delete(g.seen, sent)
		g.mu.Unlock()
		if seen && time.Since(when) < relayLag {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
	}
}
