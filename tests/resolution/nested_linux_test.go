package resolution

import (
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestFlagsAreExportedToANestedZuno(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const show = `echo "$ZUNO_SANDBOX_BACKEND,$ZUNO_SANDBOX_ON_UNAVAILABLE"`
		w.Run("zuno", "run", "-c", show).Want(0, ",\n")
		w.Run("zuno", "run", fallback, "-c", show).Want(0, ",run-unconfined\n")
		for flag, want := range map[string]string{fallback: ",run-unconfined\n", native: "native,\n"} {
			if result := withoutBubblewrap().run(w, "zuno", "run", flag, "--", "zuno", "run", "-c", show).WantCode(0); result.Stdout != want {
				t.Errorf("want %q: %s", want, result)
			}
		}
	})
}

func TestNestedZunoRefusesInsideConfinement(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for _, inside := range []setting{
			under("zuno", "run", fallback, "--"),
			under("zuno", "run", "--", "env", "-u", "ZUNO_SANDBOX_ACTIVE"),
		} {
			for _, flag := range []string{"--agent=build", fallback, native, "--sandbox=danger-full-access"} {
				h.WantIn(t, wantRefused(w, inside, "unsupported_policy", flag).Stderr, "already inside a Zuno sandbox")
			}
		}
	})
}

func TestTheActiveMarkerGrantsNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["ZUNO_SANDBOX_ACTIVE"] = "1"
		wantRefused(w, withoutBubblewrap(), "bubblewrap_not_found")
		notReady(w, withoutBubblewrap())
		if result := w.Run("zuno", "run", "--", "touch", w.Path("$OUTSIDE/escaped")).WantCode(1); w.Exists("$OUTSIDE/escaped") {
			t.Errorf("the command was not confined: %s", result)
		}
	})
}
