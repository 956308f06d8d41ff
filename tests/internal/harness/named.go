package harness

import "slices"

// StartSandbox starts a named sandbox, and stops it when the test ends.
func (w *World) StartSandbox(name string, flags ...string) {
	w.T.Helper()
	w.StartSandboxUnder(nil, name, flags...)
}

// StartSandboxUnder is [World.StartSandbox] behind a command that starts zuno.
func (w *World) StartSandboxUnder(wrapper []string, name string, flags ...string) {
	w.T.Helper()
	stop := w.Command("zuno", "stop", name)
	stop.Dir = "/"
	w.T.Cleanup(func() { _ = stop.Run() }) // the test may have stopped it
	if result := w.Run(slices.Concat(wrapper, []string{"zuno", "start"}, flags, []string{name})...); result.Code != 0 {
		w.T.Fatalf("the sandbox did not start: %s", result)
	}
}

// Named is the surface of zuno run --in.
type Named struct{}

// Start implements [Surface].
func (Named) Start(w *World, policy Policy, script string) func() Result {
	w.T.Helper()
	w.StartSandbox("surface", policy.Flags(w)...)
	return w.Start(w.Command("zuno", "run", "--in", "surface", "--", "sh", "-c", script)).Wait
}

// Capabilities implements [Surface].
func (Named) Capabilities(w *World) Capabilities {
	w.T.Helper()
	return ZunoRun().Capabilities(w)
}
