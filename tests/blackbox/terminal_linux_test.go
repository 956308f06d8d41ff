package blackbox

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestTerminalInputCannotBeInjected(t *testing.T) {
	t.Parallel()
	for _, call := range list("tiocsti", "tiocsti-high-bits", "tioclinux") {
		eachSandboxNamed(t, call, func(t *testing.T, w *h.World) {
			attempt := list("sh", "-c", `testaid try "$0"; echo "status $?."`, call)
			w.StartOnTerminal(w.Command(attempt...)).Expect("status 0.")

			terminal := w.StartOnTerminal(w.Command(confined(attempt...)...))
			terminal.Expect("status ")
			terminal.Expect(".")
			// The terminal would echo the injected key.
			if output := terminal.Output(); strings.Contains(output, "%") || strings.Contains(output, "status 0.") {
				t.Errorf("the call went through: %q", output)
			}
		})
	}
}
