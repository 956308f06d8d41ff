package blackbox

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// Every command waits for zuno and a helper to start.
func TestNothingIsComputedAtPackageInitialisation(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["GODEBUG"] = "inittrace=1"
		for _, program := range list("zuno", "zuno-shell", "zuno-guard", "zuno-probe") {
			trace := w.Run(program, "--version").WantCode(0).Stderr
			if !strings.Contains(trace, "init runtime ") {
				t.Fatalf("%s printed no trace: %s", program, trace)
			}
			for line := range strings.Lines(trace) {
				// That package only stores a function, which is what importing it is for.
				registers := strings.HasPrefix(line, "init zuno/pkg/sandbox/secrets ") && strings.HasSuffix(line, " 0 allocs\n")
				if strings.HasPrefix(line, "init zuno/") && !registers {
					t.Errorf("%s does work before main: %s", program, line)
				}
			}
		}
	})
}
