// Package explain turns what is known of a failed command into denials: what the
// sandbox refused, and the narrowest way to allow it. A wrong guess costs only a
// hint, never a boundary.
package explain

import (
	"slices"
	"sync"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// Max is how many denials a command is told of.
const Max = 5

// Failure is what is known of a command that failed.
type Failure struct {
	Policy policy.Policy
	Layout *layout.Layout
	// FilteredLate are the files that were filtered after Layout was made.
	FilteredLate []string
	Start        *wire.Start
	// Refusals are what the supervisor saw.
	Refusals []wire.Refusal
	// ByProxy is what the proxy refused.
	ByProxy []policy.Denial
	// Output is the end of the command's error output, if that was kept.
	Output string
	// Warm means that the sandbox may have servers that earlier commands left.
	Warm bool
}

// Denials lists what the sandbox refused, what was seen before what is inferred.
func (f *Failure) Denials() []policy.Denial {
	return Merge(f.NetworkDenials(), f.callDenials(), f.agentDenials(), f.fileDenials(), f.worktreeDenials(), f.namedDenials())
}

// Merge joins lists, keeping one denial for each remedy.
func Merge(lists ...[]policy.Denial) (merged []policy.Denial) {
	for _, denial := range slices.Concat(lists...) {
		if len(merged) < Max && !slices.ContainsFunc(merged, func(d policy.Denial) bool { return d.Remedy == denial.Remedy }) {
			merged = append(merged, denial)
		}
	}
	return merged
}

const tailSize = 32 << 10

// Tail keeps the end of what is written to it, by any number of goroutines.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, more[max(0, len(more)-tailSize):]...); len(t.text) > 2*tailSize {
		t.text = append(t.text[:0], t.text[len(t.text)-tailSize:]...)
	}
	return len(more), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
