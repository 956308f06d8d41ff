package blackbox

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// withLauncher returns a way to run commands on a host where change was done to /usr/bin.
func withLauncher(w *h.World, change string) func(argv ...string) h.Result {
	return func(argv ...string) h.Result {
		w.T.Helper()
		return w.Start(w.CommandWithLauncher(change, argv...)).Wait()
	}
}

func TestUnchangedCopyOfTheLauncherIsTrusted(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		withLauncher(w, "")("zuno", "run", "-c", "echo ran").Want(0, "ran\n")
		withLauncher(w, "mkdir real; mv bwrap real; ln -s real/bwrap .")("zuno", "run", "-c", "echo ran").Want(0, "ran\n")
	})
}

func TestUntrustedLauncher(t *testing.T) {
	t.Parallel()
	writable := func(l h.Launcher) bool { return l.GroupOrWorldWritable }
	special := func(l h.Launcher) bool { return l.SpecialPermissions }
	for name, host := range map[string]struct {
		change   string
		reported func(h.Launcher) bool
	}{
		"another owner":                {"chown 54322 bwrap", func(l h.Launcher) bool { return l.UID == 54322 && !l.RootOwned }},
		"the overflow owner":           {"chown 65534 bwrap", func(l h.Launcher) bool { return l.UID == 65534 && !l.RootOwned }},
		"group-writable":               {"chmod g+w bwrap", writable},
		"world-writable":               {"chmod o+w bwrap", writable},
		"setuid":                       {"chmod u+s bwrap", special},
		"setgid":                       {"chmod g+s bwrap", special},
		"file capabilities":            {"testaid setcap bwrap", func(l h.Launcher) bool { return l.FileCapabilities }},
		"writable directory":           {change: "chmod g+w ."},
		"directory of another owner":   {change: "chown 54322 ."},
		"link to a writable directory": {change: "mkdir -m 777 open; mkdir open/real; mv bwrap open/real; ln -s open/real/bwrap ."},
		"impostor":                     {change: `printf '#!/bin/sh\ntouch "%s/ran"\n' "$WORKSPACE" > bwrap; chmod o+w bwrap`},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			run := withLauncher(w, host.change)
			result := run("zuno", "debug", "sandbox", "--check").WantCode(1)
			report := h.Decode[h.Report](result)
			if report.Ready || report.FallbackEligible || report.Error.Code != "untrusted_launcher" ||
				report.Status("launcher_trust") != "failed" || report.Status("execution_self_test") != "skipped" ||
				host.reported != nil && !host.reported(report.Launcher) {
				t.Errorf("the report does not say why: %s", result)
			}
			wantNothingRan(w, run("zuno", "run", "--", "touch", "ran"), "untrusted_launcher")
			if result := run("zuno-shell", "--", "touch", "ran").WantCode(125); w.Exists("ran") || !strings.Contains(result.Stderr, "untrusted_launcher") {
				t.Errorf("zuno-shell did not refuse by name: %s", result)
			}
		})
	}
}

func TestHelpersAreFoundBesideTheRealProgram(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Shell(`cd; mkdir linked alone; cp ` + h.BinDir() + `/zuno alone; ln -s ` + h.BinDir() + `/zuno linked
			for name in zuno-shell zuno-guard zuno-probe bwrap; do printf '#!/bin/sh\nexit 99\n' > linked/$name; done
			chmod +x linked/zuno-* linked/bwrap`)
		wantNothingRan(w, w.Run(w.Path("$HOME/alone/zuno"), "run", "--", "touch", "ran"), "helper_failed")

		w.Env["PATH"] = w.Expand("$HOME/linked:$PATH")
		w.Run(w.Path("$HOME/linked/zuno"), "run", "--", "echo", "ran").Want(0, "ran\n")
	})
}
