package resolution

import (
	"strconv"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestHardErrorsNeverFallBack(t *testing.T) {
	eachHost(t, brokenHosts(), func(t *testing.T, w *h.World, host host) {
		result := wantRefused(w, host.command, host.code, fallback)
		h.WantIn(t, result.Stderr, host.says)
		if strings.Contains(result.Stderr, "run-unconfined") {
			t.Errorf("the fallback is offered: %s", result)
		}
		if r := notReady(w, host.command, fallback); r.Error.Code != host.code || r.ResolutionKind != "" || r.FallbackEligible || r.FallbackReason.Code != "" {
			t.Errorf("the report does not show the refusal: %+v", r)
		}
		if doctor := host.command.run(w, "zuno", "doctor", fallback); host.doctor == "" { // the host is sound, and only the place is wrong
			h.WantIn(t, doctor.WantCode(0).Stdout, "start commands in a project's directory")
		} else {
			h.WantIn(t, doctor.WantCode(1).Stdout, host.code, host.doctor, "are refused")
		}
	})
}

func TestBadSettingsNeverFallBack(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		on := withoutBubblewrap().with("ZUNO_SANDBOX_MODE=readonly")
		wantRefused(w, on, "invalid_config", fallback)
		on.run(w, "zuno", "debug", "sandbox", "--check").WantRefusal("invalid_config")
		h.WantIn(t, on.run(w, "zuno", "doctor").WantCode(1).Stdout, "invalid_config", "read-only", "bubblewrap_not_found")
	})
}

func TestOwnerUnmappedByAnOuterNamespace(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		on := under("unshare", "--map-root-user")
		// Root is mapped to itself only when root is the one who asks.
		if w.User.IsRoot() {
			on.run(w, "zuno", "run", fallback, "--", "true").Want(0, "")
			return
		}
		wantRefused(w, on, "untrusted_launcher", fallback)
		h.WantIn(t, on.run(w, "zuno", "doctor").WantCode(1).Stdout, "65534", "is in an outer user namespace")
	})
}

// Each limit fails at another point of the start-up.
func TestRunningOutOfDescriptorsNeverFallsBack(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		var refusals string
		for limit := 6; limit <= 24; limit++ {
			on := under("sh", "-ec", "ulimit -n "+strconv.Itoa(limit)+`; exec "$@"`, "sh")
			result := on.run(w, "zuno", "run", fallback, "--", "touch", w.Path("$OUTSIDE/escaped"))
			if w.Exists("$OUTSIDE/escaped") || strings.Contains(result.Stderr, "UNCONFINED") {
				t.Fatalf("the command ran unconfined: %s", result)
			}
			refusals += result.Stderr
		}
		h.WantIn(t, refusals, "zuno: io_error: ")
	})
}

func TestNothingRunsUnconfinedWithoutTheGuard(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		on := withLauncher("rm bwrap; mount --bind /dev/null " + h.BinDir() + "/zuno-guard")
		for _, flag := range []string{fallback, native, "--sandbox=danger-full-access"} {
			wantRefused(w, on, "helper_failed", flag)
			if r := notReady(w, on, flag); r.Error.Code != "helper_failed" || r.ResolutionKind != "" {
				t.Errorf("the report does not show the refusal: %+v", r)
			}
			h.WantIn(t, on.run(w, "zuno", "doctor", flag).WantCode(1).Stdout, "zuno-guard", "are refused")
		}
	})
}
