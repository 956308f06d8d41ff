// Package budget bounds the memory that a server's requests take together.
package budget

import (
	"context"
	"os"
	"runtime/debug"
	"sync"
	"time"
)

// LimitGarbage has the collector run early when memory is high. Otherwise the
// process would grow to twice what its budgets allow.
func LimitGarbage() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(128 << 20)
	}
}

// patience is how long to wait while nothing is given back.
const patience = 5 * time.Second

// Budget is a number of bytes to share. It is safe for concurrent use.
type Budget struct {
	mu    sync.Mutex
	left  int
	given chan struct{} // closed by Give, if anyone waits
}

// New returns a Budget of size bytes.
func New(size int) *Budget { return &Budget{left: size} }

// Take waits for n bytes for as long as others are giving theirs back. It does not
// wait for ever, since they may be waiting for the caller.
func (b *Budget) Take(ctx context.Context, n int) bool {
	for {
		given := b.tryTake(n)
		if given == nil {
			return true
		}
		select {
		case <-given:
		case <-ctx.Done():
			return false
		case <-time.After(patience):
			return false
		}
	}
}

func (b *Budget) tryTake(n int) (given <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n <= b.left {
		b.left -= n
		return nil
	}
	if b.given == nil {
		b.given = make(chan struct{})
	}
	return b.given
}

// Give returns bytes that were taken.
func (b *Budget) Give(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.left += n; n > 0 && b.given != nil {
		close(b.given)
		b.given = nil
	}
}
