package sandbox

import (
	"io"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// keepOutput has the end of the command's error output kept, if c asks for that.
func (c *Command) keepOutput(p policy.Policy) *explain.Tail {
	tail := new(explain.Tail)
	if !c.Explain || !p.Confined() {
		return tail
	}
	tee := func(w io.Writer) io.Writer {
		if w == nil {
			return tail
		}
		return io.MultiWriter(tail, w)
	}
	merged := c.mergesOutput()
	c.Stderr = tee(c.Stderr)
	// Test runners report on stdout, but a file there stays the command's own.
	if merged {
		c.Stdout = c.Stderr
	} else if c.files()[1] == nil {
		c.Stdout = tee(c.Stdout)
	}
	return tail
}

// explain says what the sandbox refused a command that failed.
func (p *PreparedCommand) explain(refusals []wire.Refusal, byProxy []policy.Denial) []policy.Denial {
	failure := explain.Failure{Policy: p.instance.policy, Layout: p.instance.layout, Start: p.request, Refusals: refusals, ByProxy: byProxy, Output: p.output.String()}
	return failure.Denials()
}
