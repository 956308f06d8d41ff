package resolution

import (
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestAReportNeedsAWorkingProbe(t *testing.T) {
	for name, broken := range map[string]struct{ body, says string }{
		"missing":         {"", "no such file"},
		"another version": {`exec ` + h.BinDir() + `/zuno-probe "$1" 0.0.1`, "but its caller is 0.0.1"},
		"silent":          {"exit 0", "printed no report"},
		"failing":         {"echo {}; exit 3", "exit status 3"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell("cd; mkdir bin; cd " + h.BinDir() + "; cp zuno zuno-shell zuno-guard ~/bin")
			if broken.body != "" {
				w.Write("$HOME/bin/zuno-probe", "#!/bin/sh\n"+broken.body+"\n")
				w.Shell("chmod +x ~/bin/zuno-probe")
			}
			zuno := w.Path("$HOME/bin/zuno")
			result := w.Run(zuno, "debug", "sandbox")
			result.WantRefusal("helper_failed")
			h.WantIn(t, result.Stderr, "bin/zuno-probe", broken.says)
			h.WantIn(t, w.Run(zuno, "doctor").WantCode(1).Stdout, "ok    host", "FAIL  probe", broken.says, "all four programs", "were not checked")
		})
	}
}

func TestTheProbeGetsSettingsOnStdinAndNoneOfZunosSecrets(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("cd; mkdir bin; cp " + h.BinDir() + "/zuno bin")
		w.Write("$HOME/bin/zuno-probe", "#!/bin/sh\n{ echo \"$@\"; env; } > ~/visible\nexec "+h.BinDir()+"/zuno-probe \"$@\"\n")
		w.Shell("chmod +x ~/bin/zuno-probe")
		w.Env["ZUNO_SERVER_TOKEN"] = "marker-token"
		w.Env["ZUNO_CONFIG_CONTENT"] = `{"sandbox": {"mode": "read-only"}}`
		result := w.Run(w.Path("$HOME/bin/zuno"), "debug", "sandbox", "--check", "--pass-env=marker-name").WantCode(0)
		if h.Decode[h.Report](result).EffectiveMode != "read-only" {
			t.Errorf("the report is not of the settings: %s", result)
		}
		w.Shell("grep -q ^HOME= ~/visible && ! grep -e marker- -e read-only ~/visible")
	})
}
