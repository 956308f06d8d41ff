package box

import (
	"io"
	"sync"
	"time"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// keepOutput has the end of the command's error output kept, if o asks for that.
func (o *Options) keepOutput(p policy.Policy) *explain.Tail {
	tail := new(explain.Tail)
	if !o.Explain && !o.ExplainFailure || !p.Confined() {
		return tail
	}
	tee := func(w io.Writer) io.Writer {
		if w == nil {
			return tail
		}
		return io.MultiWriter(tail, w)
	}
	merged := o.mergesOutput()
	o.Stderr = tee(o.Stderr)
	// Test runners report on stdout, but a file there stays the command's own.
	if merged {
		o.Stdout = o.Stderr
	} else if o.files()[1] == nil {
		o.Stdout = tee(o.Stdout)
	}
	return tail
}

// failure gathers what is known of the command's refusals.
func (p *Prepared) failure(refusals []wire.Refusal, byProxy []policy.Denial) *explain.Failure {
	given, start := p.instance.extent(), *p.request
	if len(p.written) > 0 {
		start.Args = p.written
	}
	return &explain.Failure{
		Policy: given.policy, Layout: given.layout, FilteredLate: p.instance.keeper.FilteredLate(),
		Start: &start, Refusals: refusals, ByProxy: byProxy, Output: p.output.String(), Warm: p.instance.options.Warm,
	}
}

// announceLag spares a command that gives up at once from being explained twice.
const announceLag = 300 * time.Millisecond

// announcer passes on one denial, unless the command has ended by then.
type announcer struct {
	mu   sync.Mutex
	tell func(policy.Denial) // nil once there is no more to say
}

func (a *announcer) offer(denial policy.Denial) {
	time.AfterFunc(announceLag, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.tell != nil {
			a.tell(denial)
			a.tell = nil
		}
	})
}

func (a *announcer) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tell = nil
}

// refusedByProxy is called from any goroutine.
func (p *Prepared) refusedByProxy(denial policy.Denial) {
	if p.announcer.offer(denial); p.onDenial != nil {
		p.onDenial(denial)
	}
}

func (p *Prepared) refusedByKernel(refusal wire.Refusal) {
	if denials := p.failure([]wire.Refusal{refusal}, nil).NetworkDenials(); len(denials) > 0 {
		p.announcer.offer(denials[0])
	}
}
