package drafts

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/run/audit"
)

// heldSignals keep Ctrl-C or a closed terminal from leaving the workspace half changed.
// It is nil at the prompt, which catches them itself.
type heldSignals chan os.Signal

func (r *Request) holdSignals(store *draft.Store) heldSignals {
	if r.Surface == audit.SurfacePrompt {
		return nil
	}
	held := make(heldSignals, 1)
	store.BeforeMove = func() {
		for _, each := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
			if !signal.Ignored(each) {
				signal.Notify(held, each)
			}
		}
	}
	return held
}

func (held heldSignals) release() { signal.Stop(held) }

// deliver ends this process by a signal that was held, so that a script around it stops too.
func (held heldSignals) deliver() {
	if len(held) == 0 {
		return
	}
	caught := (<-held).(syscall.Signal)
	if caught == syscall.SIGQUIT {
		caught = syscall.SIGINT // Go would print its stacks
	}
	if syscall.Kill(os.Getpid(), caught) == nil {
		time.Sleep(100 * time.Millisecond) // another thread takes it
	}
}
