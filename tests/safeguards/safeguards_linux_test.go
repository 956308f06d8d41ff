// Package safeguards tests that the gates, redaction and the audit log hold around
// real runs, confined or not.
package safeguards

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

const logFile = "$HOME/.local/state/zuno/audit.jsonl"

func backends() [][]string {
	return [][]string{{"--sandbox-backend=auto"}, {"--sandbox-backend=native"}, {"--sandbox=danger-full-access"}}
}

func run(w *h.World, flags []string, script string) h.Result {
	return w.Run(append(append([]string{"zuno", "run"}, flags...), "-c", script)...)
}

func wantGate(w *h.World, result h.Result, code string) {
	w.T.Helper()
	if result.Code != 126 || result.Line("zuno: "+code+": ") == "" || result.Line("zuno: hint: ") == "" || w.Exists("ran") {
		w.T.Errorf("want %s with a hint and nothing run, got %s", code, result)
	}
}

func rules(w *h.World, shell string) {
	w.Env["ZUNO_CONFIG_CONTENT"] = `{"permission": {"rules": {"shell": ` + shell + `}}}`
}

func TestADenyRuleIsFinalInEveryMode(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		rules(w, `{"touch *": "deny"}`)
		for _, flags := range backends() {
			wantGate(w, run(w, append(flags, "--auto", "--permission-mode=allow_all"), `true && env sh -c 'touch ran'`), "permission_denied")
			run(w, flags, "echo touch ran").WantCode(0)
		}
	})
}

func TestWithNobodyToAsk(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		wantGate(w, run(w, []string{"--permission-mode=strict", "--auto"}, "touch ran"), "approval_required")
		rules(w, `{"touch *": "ask"}`)
		wantGate(w, run(w, nil, "touch ran"), "approval_required")
		run(w, []string{"--auto"}, "touch auto").Want(0, "")
		run(w, []string{"--permission-mode=allow_all"}, "touch all").Want(0, "")
		w.AwaitFiles("auto", "all")
	})
}

func TestUnconfinedRunsKeepTheContractByGates(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("$HOME/.aws/credentials", h.Canary)
		wantGate(w, run(w, []string{"--sandbox-backend=native"}, "cat ~/.aws/credentials"), "permission_denied")
		wantGate(w, run(w, []string{"--sandbox-backend=native", "--agent=plan"}, "touch ran"), "approval_required")
		run(w, []string{"--sandbox-backend=native", "--agent=plan"}, "ls").WantCode(0)
		run(w, []string{"--sandbox=danger-full-access"}, "cat ~/.aws/credentials").Want(0, h.Canary)
	})
}

func TestApprovalsAtThePrompt(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		rules(w, `{"touch *": "ask"}`)
		w.Shell("git config --global user.name T; git config --global user.email t@example.invalid")
		for range 2 { // "always" does not outlast a conversation
			terminal := w.StartOnTerminal(w.Command("zuno"))
			for _, step := range [][2]string{{"touch no", "n"}, {"touch yes", "y"}, {"touch always", "a"}, {"touch always", ""}, {"git add -A", "y"}} {
				terminal.Expect("> ")
				terminal.Enter(step[0])
				if step[1] != "" {
					terminal.Expect("[y/a/n] ")
					terminal.Enter(step[1])
				}
			}
			terminal.Expect("> ")
			terminal.Type(h.CtrlD)
			terminal.Wait().WantCode(0)
		}
		if staged := strings.Fields(w.Shell("git diff --cached --name-only")); strings.Join(staged, " ") != "always yes" {
			t.Errorf("staged %q", staged)
		}
	})
}

func TestRedactionIsOnRequest(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["DEPLOY_TOKEN"] = h.Canary
		w.Write("leak", h.Canary)
		const script = `head -c 5 leak; sleep 0.05; tail -c +6 leak; echo; printf 'yellow'; exit 3`
		run(w, nil, script).Want(3, h.Canary+"\nyellow")
		run(w, []string{"--redact"}, script).Want(3, "[REDACTED: credential]\nyellow")
		w.Run("sh", "-c", `zuno run --redact -c 'echo 1; echo 2 >&2; echo 3' 2>&1`).Want(0, "1\n2\n3\n")
		w.Run("sh", "-c", `zuno run --redact -- yes | head -n 1`).Want(0, "y\n")
	})
}

func TestEveryDecisionIsOnRecord(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["DEPLOY_TOKEN"] = h.Canary
		rules(w, `{"touch *": "deny"}`)
		for _, flags := range backends() {
			run(w, flags, "true "+h.Canary).WantCode(0)
		}
		run(w, nil, "touch ran")
		var got []string
		for line := range strings.Lines(w.Read(logFile)) {
			var record struct{ Outcome, ResolutionKind, AllowedBy string }
			w.Must(json.Unmarshal([]byte(line), &record))
			got = append(got, strings.TrimSpace(record.Outcome+" "+record.ResolutionKind))
			if strings.Contains(line, h.Canary) || (record.Outcome == "unconfined" && !strings.Contains(record.AllowedBy, "--sandbox")) {
				t.Errorf("bad record %s", line)
			}
		}
		if want := "confined confined, unconfined trusted_native, unconfined explicit_native, denied"; strings.Join(got, ", ") != want {
			t.Errorf("recorded %q, want %s", got, want)
		}
		w.Run("zuno", "audit", "verify").WantCode(0)
	})
}

func TestOnlyAConfinedRunGoesAheadUnrecorded(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$OUTSIDE/file", "")
		w.Env["ZUNO_STATE_DIR"] = w.Path("$OUTSIDE/file/state")
		for _, flags := range backends()[1:] {
			run(w, flags, "touch ran").WantRefusal("audit_unavailable")
		}
		if w.Exists("ran") {
			t.Error("an unconfined command ran with no record")
		}
		run(w, nil, "touch ran").WantCode(0).WantWarning("audit")
		w.AwaitFiles("ran")
	})
}

func TestADenyRuleHoldsForWhatDashWouldRun(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		rules(w, `{"touch *": "deny"}`)
		w.Env["SHELL"] = "/bin/dash"
		for _, script := range []string{
			"((touch ran))", "true &>/dev/null touch ran", "a[ ; touch ran ; ]=1", "[[ a || touch ran ]]", "echo $[ ; touch ran ; ]",
			`echo "${v:-'}"; touch ran; echo "'}"`,
		} {
			wantGate(w, run(w, nil, script), "permission_denied")
			w.Run("dash", "-c", script)
			w.Must(os.Remove(w.Path("ran")))
		}
	})
}

func TestTheGatesDoNotExpandAScrubbedVariable(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["DEPLOY_TOKEN"] = h.Canary
		rules(w, `{"touch *": "deny"}`)
		result := run(w, nil, "touch ran $DEPLOY_TOKEN")
		if wantGate(w, result, "permission_denied"); strings.Contains(result.Stderr, h.Canary) {
			t.Errorf("the refusal quotes the secret: %s", result)
		}
		// The command would see it as empty. This only asks for the verdict.
		verdict := w.Run("zuno", "debug", "permissions", "-c", `rm -rf "$DEPLOY_TOKEN"/*`)
		if !strings.Contains(verdict.Stdout, "catastrophic_command") {
			t.Errorf("want a refusal, got %s", verdict)
		}
	})
}
