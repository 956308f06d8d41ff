package runner

import (
	"sync"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/policy"
)

// Reuse says whether a Runner keeps its sandboxes between commands.
type Reuse uint8

// The choices.
const (
	OneShot        Reuse = iota // a fresh sandbox for each command
	Warm                        // one for each agent and policy
	WarmOnTerminal              // the same, for foreground commands
)

// pool holds the warm sandboxes, of which there are only a few.
type pool struct {
	mu     sync.Mutex
	open   []pooled
	closed bool
}

// poolKey is what two commands must agree in to share a sandbox.
type poolKey struct {
	agent      string
	policy     policy.Policy
	onTerminal bool
}

type pooled struct {
	poolKey
	warm *box.Warm
}

func (p *pool) get(key poolKey) (*box.Warm, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, policy.Errorf(policy.HelperFailed, "Zuno is shutting down, so nothing ran").Hint("try again once it has restarted")
	}
	for _, entry := range p.open {
		if entry.agent == key.agent && entry.onTerminal == key.onTerminal && plan.SamePolicy(entry.policy, key.policy) {
			return entry.warm, nil
		}
	}
	open := box.Open
	if key.onTerminal {
		open = box.OpenOnTerminal
	}
	warm, err := open(key.policy)
	if err == nil {
		p.open = append(p.open, pooled{key, warm})
	}
	return warm, err
}

// Close ends every process in r's warm sandboxes.
func (r *Runner) Close() {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	for _, entry := range r.pool.open {
		r.WarnOnce(entry.warm.Close()...)
	}
	r.pool.open, r.pool.closed = nil, true
}
