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

// On a terminal, Zuno, the supervisor and the command are in one process group,
// as the members of a pipeline are. A signal to the group, such as Ctrl-C, has
// then reached the command already, and one to Zuno alone has not. Zuno cannot
// tell which it got. The supervisor can: it got the first kind too.
type witness struct {
	mu   sync.Mutex
	seen map[os.Signal]time.Time
}

const (
	// witnessLag is how long our own copy of a signal may take to arrive.
	witnessLag = 50 * time.Millisecond
	// witnessMemory is how long Zuno may take to pass its copy on.
	witnessMemory = time.Second
)

func newWitness() *witness {
	w := &witness{seen: map[os.Signal]time.Time{}}
	arrivals := make(chan os.Signal, 16)
	for _, relayed := range wire.RelayedSignals() {
		// An ignored signal must stay so, for the command to inherit that.
		if !signal.Ignored(relayed) {
			signal.Notify(arrivals, relayed)
		}
	}
	go func() {
		for arrived := range arrivals {
			w.mu.Lock()
			w.seen[arrived] = time.Now()
			w.mu.Unlock()
		}
	}()
	return w
}

// saw reports whether the whole group was just sent this signal.
func (w *witness) saw(sent syscall.Signal) bool {
	for deadline := time.Now().Add(witnessLag); ; time.Sleep(time.Millisecond) {
		w.mu.Lock()
		when, seen := w.seen[sent]
		delete(w.seen, sent)
		w.mu.Unlock()
		if seen && time.Since(when) < witnessMemory {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
	}
}
