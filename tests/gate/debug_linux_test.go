package gate

import (
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

type report struct {
	Mode  struct{ Value, Layer string }
	Rules struct {
		Shell []struct {
			Layer string
			Rules []struct{ Pattern, Action, Origin string }
		}
	}
	Verdict *struct{ Questions []struct{ Reason string } }
	Refusal struct{ Code, Detail string }
}

func TestDebugPermissions(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		debug := func(args ...string) h.Result {
			return w.Run(append([]string{"zuno", "debug", "permissions"}, args...)...)
		}
		w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", `{"permission": {"rules": {"shell": {"touch *": "deny", "touch a": "allow"}}}}`)
		w.Write("zuno.json", `{"permission": {"rules": {"shell": {"touch *": "ask"}}}}`)

		r := h.Decode[report](debug())
		if shell := r.Rules.Shell; r.Mode.Value != "standard" || r.Mode.Layer != "default" || r.Verdict != nil || len(shell) != 2 ||
			shell[0].Layer != "global" || shell[0].Rules[1].Action != "allow" || !strings.HasSuffix(shell[1].Rules[0].Origin, "zuno.json:1:37") {
			t.Errorf("without a command: %+v", r)
		}
		if r := h.Decode[report](debug("--", "touch", "a")); r.Verdict == nil || len(r.Verdict.Questions) != 1 {
			t.Errorf("a project's ask over a global allow: %+v", r)
		}
		if r := h.Decode[report](debug("--auto", "--", "touch", "a")); r.Verdict == nil || len(r.Verdict.Questions) != 0 || w.Exists("a") {
			t.Errorf("with --auto, the command must be allowed and not run: %+v", r)
		}
		if r := h.Decode[report](debug("-c", "true; env touch b")); r.Refusal.Code != "permission_denied" || !strings.Contains(r.Refusal.Detail, "global") {
			t.Errorf("a global deny under a project's ask: %+v", r)
		}

		w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", `{"profile": {"p": {"gitWrite": "allow"}}, "permission": {"rules": {"git_metadata": {"git push *": "deny"}}}}`)
		if result := debug("--profile", "p", "--", "git", "push"); h.Decode[report](result).Refusal.Code != "permission_denied" || !strings.Contains(result.Stderr, "only plain git") {
			t.Errorf("a deny under a profile's Git grant: %+v", result)
		}

		for _, rules := range []string{`{"*": "allow"}`, `{"*": "dney"}`, `{"": "deny"}`, `{"*": 1}`, `["*"]`} {
			w.Write("zuno.json", `{"permission": {"rules": {"shell": `+rules+`}}}`)
			debug().WantRefusal("invalid_config")
		}
	})
}
