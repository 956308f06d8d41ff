package resolution

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestUnavailableIsRefusedByDefault(t *testing.T) {
	eachHost(t, unavailableHosts(), func(t *testing.T, w *h.World, host host) {
		h.WantIn(t, wantRefused(w, host.command, host.code).Stderr, "linux", host.says, "the fallback is not enabled",
			"--sandbox-on-unavailable run-unconfined", "ZUNO_SANDBOX_ON_UNAVAILABLE=run-unconfined", "sandbox.onUnavailable",
			"--sandbox-backend native", "ZUNO_SANDBOX_BACKEND=native", "sandbox.backend", "zuno doctor")

		if r := notReady(w, host.command); r.Error.Code != host.code || r.Status("backend_discovery") != "failed" ||
			r.ResolutionKind != "" || r.FallbackEligible || r.NativeExecutionBypass {
			t.Errorf("the report does not show the refusal: %+v", r)
		}
		// The helper reads no settings, so it knows of no fallback.
		result := host.command.with("ZUNO_SANDBOX_ON_UNAVAILABLE=run-unconfined").run(w, "zuno-probe", "--check").WantCode(1)
		if h.Decode[h.Report](result).Error.Code != host.code {
			t.Errorf("want %s: %s", host.code, result)
		}
		h.WantIn(t, host.command.run(w, "zuno", "doctor").WantCode(1).Stdout, host.code, host.doctor, "are refused")
	})
}

// ancestry prints the name and environment of each process from the shell up to zuno.
const ancestry = `pid=$$; while read -r _ name _ parent _ < /proc/$pid/stat; do
	echo "$name"; cat /proc/$pid/environ 2>/dev/null; [ "$name" = "(zuno)" ] && break; pid=$parent; done`

func TestFallback(t *testing.T) {
	eachHost(t, unavailableHosts(), func(t *testing.T, w *h.World, host host) {
		const secret = "value-of-the-token"
		w.Env["SERVICE_TOKEN"] = secret
		h.WantIn(t, host.command.run(w, "zuno", "run", "--sandbox=danger-full-access", "-c", ancestry).Stdout, secret)

		result := host.command.run(w, "zuno", "run", fallback, "-c", `echo once >> "$OUTSIDE/runs"; `+ancestry+"; exit 125").WantCode(125)
		h.WantIn(t, result.Line("zuno: warning: "), "UNCONFINED", host.code, "not enforced")
		h.WantIn(t, result.Stdout, "(zuno-guard)", "(zuno)", "WORKSPACE=")
		if w.Read("$OUTSIDE/runs") != "once\n" || strings.Count(result.Stderr, "\n") != 1 ||
			strings.Contains(result.Stdout, secret) || strings.Contains(result.Stdout, "ZUNO_SANDBOX_ACTIVE") {
			t.Errorf("want one run and one warning, with no secret and no claim of a sandbox: %s", result)
		}

		if r := notReady(w, host.command, fallback); r.ResolutionKind != "unavailable_fallback" || r.OnUnavailable != "run-unconfined" ||
			!r.FallbackEligible || r.FallbackReason.Code != host.code || r.Error.Code != "" || !r.NativeExecutionBypass ||
			r.EffectiveMode != "danger-full-access" || r.EffectiveNetwork != "allow" {
			t.Errorf("the report does not show the fallback: %+v", r)
		}
		h.WantIn(t, host.command.run(w, "zuno", "doctor", fallback).WantCode(1).Stdout, host.doctor, "UNCONFINED")
	})
}

func TestReadOnlyNeverFallsBack(t *testing.T) {
	eachHost(t, unavailableHosts(), func(t *testing.T, w *h.World, host host) {
		for _, readOnly := range []string{"--sandbox=read-only", "--agent=plan"} {
			result := wantRefused(w, host.command, host.code, fallback, readOnly)
			h.WantIn(t, result.Stderr, "does not apply to a read-only request", "--sandbox-backend native")
			if strings.Contains(result.Stderr, "--sandbox-on-unavailable") {
				t.Errorf("a remedy that does not apply is offered: %s", result)
			}
			if r := notReady(w, host.command, fallback, readOnly); r.Error.Code != host.code || r.FallbackEligible || r.RequestedMode != "read-only" {
				t.Errorf("the report does not show the refusal: %+v", r)
			}
		}
		wantRefused(w, host.command, host.code, "--agent=plan", "--sandbox=danger-full-access")
	})
}

func TestACommandCannotAskForTheFallback(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const script = `echo once >> runs; touch "$OUTSIDE/escaped" 2>/dev/null; echo "bwrap: setting up uid map: Permission denied" >&2; exit "$0"`
		w.Run("zuno", "run", fallback, "-c", script, "1").WantCode(1)
		w.Run("zuno", "run", fallback, "-c", script, "125").WantCode(125)
		if runs := w.Read("runs"); runs != "once\nonce\n" || w.Exists("$OUTSIDE/escaped") {
			t.Errorf("want one confined run of each, got %q", runs)
		}
	})
}

func TestAnUnneededNamespaceMayBeOff(t *testing.T) {
	t.Parallel()
	h.NeedRoot(t)
	withLimit("net", "0").run(h.NewWorld(t, h.User{Name: "root"}), "zuno", "run", fallback, "--network=allow", "-c", "echo $ZUNO_SANDBOX_ACTIVE").Want(0, "1\n")
}

func TestReadOnlyProcDeniesTheUIDMap(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		on := withMounts("mount -o remount,bind,ro /proc")
		h.WantIn(t, wantRefused(w, on, denied).Stderr, "UID map")
		h.WantIn(t, on.run(w, "zuno", "doctor").WantCode(1).Stdout, "cause:   /proc is masked or read-only")
	})
}

func TestOnlyATrustedLayerOpensTheFallback(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const open = `{"sandbox": {"onUnavailable": "run-unconfined"}}`
		on := withoutBubblewrap()
		w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", open)
		on.run(w, "zuno", "run", "--", "true").WantCode(0).WantWarning("UNCONFINED")
		w.Write("zuno.json", `{"sandbox": {"onUnavailable": "deny"}}`)
		wantRefused(w, on, "bubblewrap_not_found")

		w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", "")
		w.Write("zuno.json", open)
		wantRefused(w, on, "invalid_config")
	})
}
