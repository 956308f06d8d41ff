package runner

import (
	"slices"
	"sync"
	"time"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/proc/client"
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
	open   []*pooled
	closed bool
	// retired are those of earlier settings, in which commands may still be running.
	retired []*box.Warm
	// warnings are for the next command's result.
	warnings []string
	// using is held to read from get until the command has its place in the sandbox.
	using sync.RWMutex
}

// poolKey is what two commands must agree in to share a sandbox.
type poolKey struct {
	agent      string
	policy     policy.Policy
	onTerminal bool
}

func (k poolKey) is(other poolKey) bool {
	return k.agent == other.agent && k.onTerminal == other.onTerminal && plan.SamePolicy(k.policy, other.policy)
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
		if entry.is(key) {
			return entry.warm, nil
		}
	}
	open := box.Open
	if key.onTerminal {
		open = box.OpenOnTerminal
	}
	warm, err := open(key.policy)
	if err == nil {
		p.open = append(p.open, &pooled{key, warm})
	}
	return warm, err
}

// retire gives up the sandboxes that no longer fit the settings.
func (p *pool) retire(changed func(*pooled) bool) {
	p.using.Lock()
	defer p.using.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	const rebuilt = "the sandbox was rebuilt because the settings changed, so its /tmp and background processes are gone"
	p.open = slices.DeleteFunc(p.open, func(entry *pooled) bool {
		if !changed(entry) {
			return false
		}
		p.retired = append(p.retired, entry.warm)
		p.noteEnd(entry.warm.Retire(), rebuilt)
		return true
	})
	p.retired = slices.DeleteFunc(p.retired, (*box.Warm).Ended)
}

// leaveDraft ends the idle sandboxes that have a draft and are in the way, since a
// draft can be in only one.
func (p *pool) leaveDraft(inTheWay func(poolKey) bool) {
	p.using.Lock()
	defer p.using.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = slices.DeleteFunc(p.open, func(entry *pooled) bool {
		if entry.policy.Draft == "" || !inTheWay(entry.poolKey) || !entry.warm.IsIdle() {
			return false
		}
		const left = "the draft has left its last sandbox, so that one's /tmp and background processes are gone"
		p.noteEnd(entry.warm.Close(), left)
		return true
	})
}

// noteEnd keeps what a sandbox found last, and says why it ended once however many did.
func (p *pool) noteEnd(found []string, why string) {
	if p.warnings = append(p.warnings, found...); !slices.Contains(p.warnings, why) {
		p.warnings = append(p.warnings, why)
	}
}

// LeaveDraft frees r's draft to be applied, unless a command is running in it.
func (r *Runner) LeaveDraft() { r.pool.leaveDraft(func(poolKey) bool { return true }) }

// report hands the warnings that have gathered to a command that has ended.
func (p *pool) report(result *box.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	result.Warnings, p.warnings = append(p.warnings, result.Warnings...), nil
}

// Busy reports whether any of r's warm sandboxes may have a process.
func (r *Runner) Busy() bool {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	return slices.ContainsFunc(r.pool.open, func(entry *pooled) bool { return entry.warm.Busy() }) || slices.ContainsFunc(r.pool.retired, (*box.Warm).Busy)
}

// Terminate gives the processes in r's warm sandboxes the usual grace to end by themselves.
func (r *Runner) Terminate() {
	r.pool.mu.Lock()
	for _, entry := range r.pool.open {
		entry.warm.Terminate()
	}
	r.pool.mu.Unlock()
	for deadline := time.Now().Add(client.DefaultGrace); r.Busy() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// Close ends every process in r's warm sandboxes.
func (r *Runner) Close() {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	for _, entry := range r.pool.open {
		r.WarnOnce(entry.warm.Close()...)
	}
	for _, warm := range r.pool.retired {
		r.WarnOnce(warm.Close()...)
	}
	r.WarnOnce(r.pool.warnings...)
	r.pool.open, r.pool.retired, r.pool.closed = nil, nil, true
}
