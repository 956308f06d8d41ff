package explain

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestRemovedVariablesAreNamed(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["CFLAGS"], w.Env["DBPASS"], w.Env["OPENAI_API_KEY"] = "-O2 -DMAX_TOKEN=64", "tiger", "tiger"
		w.Env["https_proxy"] = "http://me:" + "tiger@127.0.0.1:1"
		for flags, want := range map[string]string{
			"":                                       "",
			"--pass-env DBPASS --pass-env OPTIONAL":  "",
			"--explain":                              "are removed: DBPASS, https_proxy;",
			"--explain --pass-env UNSET":             "UNSET cannot be passed",
			"--pass-env OPENAI_API_KEY":              "OPENAI_API_KEY is removed, even with --pass-env",
			"--network allow":                        "--pass-env https_proxy keeps it",
			"--network allow --pass-env https_proxy": "",
		} {
			r := w.Run(append(strings.Fields("zuno run "+flags), "-c", `echo "$CFLAGS$OPENAI_API_KEY"`)...)
			if r.Stdout != "-O2 -DMAX_TOKEN=64\n" || !strings.Contains(r.Stderr, want) || want == "" && r.Stderr != "" || strings.Contains(r.Stderr, "tiger") {
				t.Errorf("want %q: %s", want, r)
			}
		}
	})
}
