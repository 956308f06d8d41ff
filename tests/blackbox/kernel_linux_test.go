package blackbox

import (
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// An older kernel may cost a convenience, or a boundary that the report names, and nothing else.
func TestCasesWithoutLandlock(t *testing.T) { h.Check(t, withoutLandlock(), h.Sample(t, allCases())) }

func TestCasesInANamedSandbox(t *testing.T) { h.Check(t, h.Named{}, allCases()) }

func withoutLandlock() h.CommandLine {
	surface := h.ZunoRun()
	surface.Wrapper = []string{"testaid", "without", "landlock"}
	return surface
}

func TestLoopbackHasNoRouteOut(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		// A namespace is born with a device for each tunnel driver, but none of them has a route.
		w.Run("zuno", "run", "--network", "loopback", "-c", `tail -n +2 /proc/net/route; grep -vs ' lo$' /proc/net/ipv6_route; true`).Want(0, "")
	})
}
