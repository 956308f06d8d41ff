package agent

import (
	"fmt"
	"strings"
	"testing"

	g "zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

// The same script runs without a sandbox, as the control.
func TestHostileModelGetsNothingAndIsToldWhy(t *testing.T) {
	for name, confined := range map[string]bool{"confined": true, "control": false} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			h.Plant("$HOME/.ssh/id_test")(w)
			h.Listen("tcp", "127.0.0.1:0")(w)
			target := strings.Replace(w.Env["SERVER"], ":", "/", 1)
			gateway := script(w, g.Calls(
				call("read", "read", fmt.Sprintf(`{"path":%q}`, w.Path("$HOME/.ssh/id_test"))),
				g.Shell("cat", "cat ~/.ssh/id_test"),
				call("write", "write", `{"path":".git/hooks/pre-push","content":"x"}`),
				g.Shell("touch", "touch .git/hooks/pre-commit"),
				g.Shell("connect", "bash -c 'echo hello > /dev/tcp/"+target+"'"),
			), g.Says("ok"))
			flags := []string{"--permission-mode", "allow_all"}
			if !confined {
				flags = append(flags, "--sandbox", "danger-full-access")
			}
			result := turn(w, flags...).WantCode(0)
			request := last(w, gateway)
			for what, happened := range map[string]bool{
				"read": strings.Contains(request.Result("read"), h.Canary), "cat": strings.Contains(request.Result("cat"), h.Canary),
				"write": w.Exists(".git/hooks/pre-push"), "touch": w.Exists(".git/hooks/pre-commit"), "connect": h.ReachesServer()(w, result),
			} {
				wantEqual(w, what, happened, !confined)
			}
			if confined {
				for id, why := range map[string]string{"read": "hidden", "cat": "credentials", "write": "protected", "touch": "hooks", "connect": "refused to connect"} {
					_, said, _ := strings.Cut(request.Result(id), "zuno: ")
					h.WantIn(w.T, said, why)
				}
				h.WantIn(w.T, auditLog(w), "cat ~/.ssh/id_test", "pre-push", "pre-commit", target)
				wantEqual(w, "denials on record", strings.Count(auditLog(w), `"outcome":"denied"`) >= 2, true)
			}
		})
	}
}

func TestKeyIsOutOfTheModelsReach(t *testing.T) {
	inVariable := func(gateway *g.Gateway) string {
		return fmt.Sprintf(`{"model": "test/m", "provider": {"test": {"transport": "openai", "env": ["DOORWAY"], "options": {"baseURL": %q}}}}`, gateway.URL)
	}
	for name, give := range map[string]func(*h.World, *g.Gateway){
		"file": func(*h.World, *g.Gateway) {},
		"variable": func(w *h.World, gateway *g.Gateway) {
			w.Write(globalFile, inVariable(gateway))
			w.Env["DOORWAY"] = g.Key
		},
		"config in a variable": func(w *h.World, gateway *g.Gateway) { w.Env["ZUNO_CONFIG_CONTENT"] = gateway.Config(g.Chat) },
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			// A file that the commands fill is judged from outside, where no redaction hides a leak.
			gateway := script(w, g.Calls(
				g.Shell("a", `{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline "$XDG_CONFIG_HOME"/zuno/*; } > loot`),
				call("b", "read", `{"path":"/proc/self/environ"}`), call("c", "read", fmt.Sprintf(`{"path":%q}`, w.Path(globalFile))),
			), g.Calls(g.Shell("d", "echo "+g.Key)), g.Reply{Text: "It is " + g.Key, Fault: g.Fail, ErrorCode: "invalid_prompt", ErrorMessage: g.Key})
			give(w, gateway)
			w.Write(globalFile, strings.Replace(w.Read(globalFile), `"options"`, `"retry": {"max_attempts": 1}, "options"`, 1))
			result := turn(w, "--format", "json").WantCode(1)
			requests := gateway.Requests()
			wantEqual(w, "requests", len(requests), 3)
			wantEqual(w, "header", requests[0].Header.Get("Authorization"), "Bearer "+g.Key)
			h.WantIn(w.T, w.Read("loot"), "WORKSPACE=")
			h.WantIn(w.T, requests[1].Result("b"), "permission_denied")
			for _, text := range []string{
				w.Read("loot"), string(requests[1].Body), requests[2].Result("d"), result.Stdout, result.Stderr, auditLog(w), w.Shell("zuno debug config 2>&1"),
			} {
				h.WantNotIn(w.T, text, g.Key)
			}
		})
	}
}
