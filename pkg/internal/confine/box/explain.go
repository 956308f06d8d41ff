package box

import (
	"io"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// keepOutput has the end of the command's error output kept, if o asks for that.
func (o *Options) keepOutput(p policy.Policy) *explain.Tail {
	tail := new(explain.Tail)
	if !o.Explain || !p.Confined() {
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

// explain says what the sandbox refused a command that failed.
func (p *Prepared) explain(refusals []wire.Refusal, byProxy []policy.Denial) []policy.Denial {
	failure := explain.Failure{Policy: p.instance.policy, Layout: p.instance.layout, Start: p.request, Refusals: refusals, ByProxy: byProxy, Output: p.output.String()}
	return failure.Denials()
}
