package runner

import (
	"sync"

	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// Warmth says whether a Runner keeps its sandboxes between commands.
type Warmth uint8

// The choices.
const (
	OneShot        Warmth = iota // a fresh sandbox for each command
	Warm                         // one for each agent
	WarmOnTerminal               // the same, for foreground commands
)

// pool holds a warm sandbox for each agent and way of running it.
type pool struct {
	mu     sync.Mutex
	open   map[poolKey]*sandbox.Sandbox
	closed bool
}

type poolKey struct {
	agent    string
	confined bool
	warmth   Warmth
}

func (p *pool) get(agent string, rules policy.Policy, warmth Warmth) (*sandbox.Sandbox, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, policy.Errorf(policy.HelperFailed, "Zuno is shutting down, so nothing ran").Hint("try again once it has restarted")
	}
	key := poolKey{agent, rules.Confined(), warmth}
	if warm := p.open[key]; warm != nil {
		return warm, nil
	}
	open := sandbox.Open
	if warmth == WarmOnTerminal {
		open = sandbox.OpenOnTerminal
	}
	warm, err := open(rules)
	if err != nil {
		return nil, err
	}
	if p.open == nil {
		p.open = map[poolKey]*sandbox.Sandbox{}
	}
	p.open[key] = warm
	return warm, nil
}

// Close ends every process in r's warm sandboxes.
func (r *Runner) Close() {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	for _, warm := range r.pool.open {
		r.WarnOnce(warm.Close()...)
	}
	r.pool.open, r.pool.closed = nil, true
}
