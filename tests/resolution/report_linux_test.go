package resolution

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestReportOfTheNativeBackend(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for discovery, on := range map[string]setting{"passed": under(), "failed": withoutBubblewrap()} {
			if r := notReady(w, on, native); r.ResolutionKind != "trusted_native" || !r.NativeExecutionBypass || r.Error.Code != "" ||
				r.EffectiveMode != "danger-full-access" || r.Status("backend_discovery") != discovery || r.Status("execution_self_test") != "skipped" {
				t.Errorf("want trusted_native, with discovery %s: %+v", discovery, r)
			}
			h.WantIn(t, on.run(w, "zuno", "doctor", native).WantCode(1).Stdout, "UNCONFINED", "sandbox.backend")
		}
	})
}

func TestReportFollowsTheAgentAndTheFallback(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		result := w.Run("zuno", "debug", "sandbox", "--check", "--mode=danger-full-access", "--agent=plan").WantCode(0)
		if r := h.Decode[h.Report](result); r.ResolutionKind != "confined" || r.EffectiveMode != "read-only" || r.Status("execution_self_test") != "passed" {
			t.Errorf("want plan confined: %s", result)
		}
		result = w.Run("zuno", "debug", "sandbox", "--check", fallback).WantCode(0)
		if r := h.Decode[h.Report](result); r.ResolutionKind != "confined" || !r.FallbackEligible || r.FallbackReason.Code != "" {
			t.Errorf("want a fallback that is open but not taken: %s", result)
		}
		if r := notReady(w, under(), "--mode=danger-full-access", "--network=deny"); r.Error.Code != "invalid_policy" || r.Status("policy") != "failed" || r.NativeExecutionBypass {
			t.Errorf("want invalid_policy: %+v", r)
		}
	})
}

func TestDoctorOnAWorkingHost(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["TERM"] = "xterm"
		result := w.Run("zuno", "doctor").WantCode(0)
		h.WantIn(t, result.Stdout, "ok    self-test", "run confined: mode workspace-write, network deny")
		if strings.Contains(result.Stdout, "\x1b") {
			t.Errorf("colour in a pipe: %s", result)
		}
		h.WantIn(t, w.Run("testaid", "without", "landlock", "zuno", "doctor").WantCode(0).Stdout, "note  kernel     host_fifos")

		for noColor, coloured := range map[string]bool{"": true, "1": false} {
			w.Env["NO_COLOR"] = noColor
			terminal := w.StartOnTerminal(w.Command("zuno", "doctor"))
			terminal.Expect("run confined")
			if strings.Contains(terminal.Output(), "\x1b[") != coloured {
				t.Errorf("with NO_COLOR=%q, got %q", noColor, terminal.Output())
			}
		}
	})
}

func TestSelfTestWhereverTheProgramsAre(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		for _, dir := range []string{w.Workspace, w.TempDir("/tmp")} {
			w.Shell("cp " + h.BinDir() + "/zuno-shell " + h.BinDir() + "/zuno-probe " + dir)
			w.Run(dir+"/zuno-probe", "--check").WantCode(0)
			w.Run("testaid", "without", "landlock", dir+"/zuno-probe", "--check").WantCode(0)
		}
	})
}

func TestDoctorFindsABrokenConfigFile(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("zuno.json", `{"sandbox": {"mdoe": "read-only"}}`)
		h.WantIn(t, w.Run("zuno", "doctor").WantCode(1).Stdout, "FAIL  settings", "zuno.json:1:", "ok    self-test", "are refused")
	})
}
