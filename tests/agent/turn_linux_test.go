// Package agent tests a model's turn as its user sees it, against a scripted gateway.
package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode"

	g "zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

const globalFile = "$XDG_CONFIG_HOME/zuno/zuno.json"

// script makes a gateway with these replies the world's model.
func script(w *h.World, replies ...g.Reply) *g.Gateway {
	gateway := g.Start(w.T, replies...)
	w.Write(globalFile, gateway.Config(g.Responses))
	return gateway
}

func turn(w *h.World, flags ...string) h.Result {
	w.T.Helper()
	return w.Run(append([]string{"zuno", "run", "--prompt", "go"}, flags...)...)
}

// count is a call that leaves a line in the file "ran" each time that it runs.
func count(id string) g.Call { return g.Shell(id, "echo "+id+" >> ran") }

func call(id, tool, arguments string) g.Call { return g.Call{ID: id, Name: tool, Arguments: arguments} }

func last(w *h.World, gateway *g.Gateway) g.Request {
	w.T.Helper()
	requests := gateway.Requests()
	if len(requests) == 0 {
		w.T.Fatal("the gateway got no request")
	}
	return requests[len(requests)-1]
}

func wantEqual[T comparable](w *h.World, what string, got, want T) {
	w.T.Helper()
	if got != want {
		w.T.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func auditLog(w *h.World) string { return w.Shell(`cat "$XDG_STATE_HOME"/zuno/audit*.jsonl`) }

func TestCallsRunInOrderInOneSandbox(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w, g.Reply{Text: "Let me look.", Calls: []g.Call{
			call("a", "write", `{"path":"note","content":"one"}`), call("b", "edit", `{"path":"note","old":"one","new":"two"}`), g.Shell("c", "cp note /tmp/kept"),
		}}, g.Calls(g.Shell("d", "cat /tmp/kept; exit 3")), g.Says("All done."))
		result := turn(w).WantCode(0)
		wantEqual(w, "stdout", result.Stdout, "Let me look.\nAll done.\n")
		wantEqual(w, "stderr", result.Stderr, "zuno: tool: write note\nzuno: tool: edit note\nzuno: tool: shell cp note /tmp/kept\n"+
			"zuno: tool: shell cat /tmp/kept; exit 3\nzuno: tool failed: exit code 3\n")
		wantEqual(w, "result", last(w, gateway).Result("d"), "two\nexit code 3")
		wantEqual(w, "records", strings.Count(auditLog(w), `"surface":"agent"`), 4)
	})
}

func TestBadCallsAreResults(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w,
			g.Calls(call("cut", "shell", `{"command":"echo cut >> ran"`), call("key", "shell", `{"cmd":"ls"}`), call("name", "browse", "{}"), count("a")),
			g.Calls(count("a")), g.Calls(g.Shell("a", "echo another >> ran")), g.Says("ok"))
		h.WantIn(w.T, turn(w).WantCode(0).Stderr, "tool failed: invalid_command: the arguments are wrong", "did not run again")
		for id, why := range map[string]string{"cut": "unexpected EOF", "key": `unknown field "cmd"`, "name": `no tool "browse"`} {
			h.WantIn(w.T, last(w, gateway).Result(id), why)
		}
		wantEqual(w, "ran", w.Read("ran"), "a\nanother\n")
	})
}

func TestReadOnlyAgentCannotWrite(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w, g.Calls(call("a", "write", `{"path":"ran","content":"x"}`), count("b")), g.Says("ok"))
		turn(w, "--agent", "plan").WantCode(0)
		request := last(w, gateway)
		wantEqual(w, "tools", fmt.Sprint(request.Tools()), "[shell read]")
		h.WantIn(w.T, request.Result("a"), "read-only mode")
		h.WantIn(w.T, request.Result("b"), "Read-only")
		wantEqual(w, "written", w.Exists("ran"), false)
	})
}

func TestGuideGoesThroughTheFileGate(t *testing.T) {
	for name, c := range map[string]struct {
		given, config, warning string
		flags                  []string
		sent                   bool
	}{
		"present": {given: "cp $OUTSIDE/text AGENTS.md", sent: true},
		"absent":  {given: ":"},
		"long":    {given: "{ cat $OUTSIDE/text; seq 100000; } > AGENTS.md", sent: true, warning: "head and tail"},
		"hidden":  {given: "cp $OUTSIDE/text AGENTS.md", flags: []string{"--hide", "AGENTS.md"}, warning: "not given"},
		"denied":  {given: "cp $OUTSIDE/text AGENTS.md", config: `{"permission":{"rules":{"read":{"*AGENTS.md":"deny"}}}}`, warning: "not given"},
		"link":    {given: "mkdir ~/.ssh; cp $OUTSIDE/text ~/.ssh/id; ln -s ~/.ssh/id AGENTS.md", warning: "not given"},
		"fifo":    {given: "mkfifo AGENTS.md", warning: "not given"},
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			gateway := script(w, g.Says("ok"))
			w.Write("$OUTSIDE/text", h.Canary)
			w.Shell(c.given)
			if c.config != "" {
				w.Env["ZUNO_CONFIG_CONTENT"] = c.config
			}
			if result := turn(w, c.flags...).WantCode(0); c.warning == "" {
				result.Want(0, "ok\n")
			} else {
				result.WantWarning(c.warning)
			}
			system := strings.Join(last(w, gateway).Texts(g.System), "")
			wantEqual(w, "sent", strings.Contains(system, h.Canary), c.sent)
			wantEqual(w, "bounded", len(system) < 36<<10, true)
		})
	}
}

func TestPromptFromStdinIsRedactedAndBounded(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w, g.Says("ok"))
		w.Env["DEPLOY_TOKEN"] = h.Canary
		w.Run("sh", "-c", `head -c 1048577 /dev/zero | zuno run --prompt -`).WantRefusal("usage_error")
		w.Run("sh", "-c", `echo "use $DEPLOY_TOKEN" | zuno run --prompt -`).WantCode(0).WantWarning("credential")
		wantEqual(w, "prompt", fmt.Sprint(last(w, gateway).Texts(g.User)), "[use [REDACTED: credential]\n]")
	})
}

func TestNoFlagIsIgnored(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		noModel := turn(w)
		noModel.WantRefusal("invalid_config")
		h.WantIn(w.T, noModel.Stderr, "--model")
		script(w)
		for _, flags := range []string{"-- true", "-c true", "-e", "--allow-git-write", "--prompt again", "--max-steps 0"} {
			turn(w, strings.Fields(flags)...).WantRefusal("usage_error")
		}
		h.WantIn(w.T, turn(w, "--format", "xml").WantCode(125).Stderr, "json")
		for _, flags := range []string{"--format json -- true", "--max-steps 1 -- true", "--model a/b -- true", "--prompt="} {
			w.Run(strings.Fields("zuno run " + flags)...).WantRefusal("usage_error")
		}
	})
}

func TestAutoAndTimeoutHoldForEachCall(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w, g.Calls(count("a")), g.Says("ok"), g.Calls(count("b")), g.Says("ok"), g.Calls(g.Shell("c", "sleep 60")), g.Says("ok"))
		w.Env["ZUNO_CONFIG_CONTENT"] = `{"permission":{"rules":{"shell":{"echo *":"ask"}}}}`
		terminal := w.StartOnTerminal(w.Command("zuno", "run", "--prompt", "go"))
		terminal.Expect("approval_required")
		terminal.Wait().WantCode(0)
		turn(w, "--auto").WantCode(0)
		wantEqual(w, "ran", w.Read("ran"), "b\n")
		h.WantIn(w.T, turn(w, "--timeout", "0.1").WantCode(0).Stderr, "ran out of time")
		h.WantIn(w.T, last(w, gateway).Result("c"), "ran out of time")
	})
}

func TestControlSequencesDoNotReachTheTerminal(t *testing.T) {
	const hostile = "a\x1b]0; title\a\x1b [2J\r\u009b31m\u202e\n\tb"
	for _, format := range []string{"text", "json"} {
		h.EachNamed(t, format, func(_ *testing.T, w *h.World) {
			script(w, g.Reply{Text: hostile, Calls: []g.Call{g.Shell("a", "echo '"+hostile+"' | tee /dev/tty /dev/console"), call("b", hostile, "{}")}},
				g.Reply{Status: 400, ErrorMessage: hostile})
			terminal := w.StartOnTerminal(w.Command("zuno", "run", "--prompt", "go", "--format", format))
			terminal.Expect("zuno: provider_rejected")
			shown := strings.ReplaceAll(terminal.Wait().WantCode(1).Stdout, "\r\n", "\n")
			if strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }) {
				w.T.Errorf("the terminal got %q", shown)
			}
			if format == "text" {
				h.WantIn(w.T, shown, `a\x1b]0; title\a\x1b [2J\r\u009b31m\u202e`+"\n\tb\n")
			}
		})
	}
}

func TestEventsInJSON(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		script(w, g.Status(503), g.Calls(g.Shell("a", "echo hi")), g.Says("It said hi."))
		result := turn(w, "--format", "json").WantCode(0)
		var kinds []string
		var said string
		for line := range strings.Lines(result.Stdout) {
			var event struct{ Type, Text string }
			w.Must(json.Unmarshal([]byte(line), &event))
			if kinds = append(kinds, event.Type); event.Type == "text" {
				said += event.Text
			}
		}
		wantEqual(w, "events", fmt.Sprint(slices.Compact(kinds)), "[retry tool_started tool_finished text end]")
		wantEqual(w, "text", said, "It said hi.")
		wantEqual(w, "stderr", result.Stderr, "")
		h.WantIn(w.T, result.Stdout, `"title":"shell echo hi","result":"hi\nexit code 0","failed":false`, `{"type":"end","stopReason":"end_turn"}`)
	})
}

func TestSignalEndsTheTurnAndItsCommand(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		h.EachNamed(t, signal.String(), func(_ *testing.T, w *h.World) {
			script(w, g.Calls(g.Shell("a", "sleep 600 & echo a >> ran; sleep 600"), count("b")))
			tree := w.StartTree(h.TreeOptions{}, "zuno", "run", "--prompt", "go")
			w.Eventually("the command", func() bool { return w.Read("ran") != "" })
			tree.SignalGroup(signal)
			h.WantIn(w.T, tree.WantNoSurvivors().WantCode(128+int(signal)).Stderr, "zuno: cancelled: ")
			wantEqual(w, "ran", w.Read("ran"), "a\n")
		})
	}
}

func TestCtrlCWhileTheModelIsSilent(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		script(w, g.Reply{Text: "Thinking hard.\n", Calls: []g.Call{count("a")}, Fault: g.Stall})
		terminal := w.StartOnTerminal(w.Command("zuno", "run", "--prompt", "go"))
		terminal.Expect("Thinking")
		terminal.Type(h.CtrlC)
		terminal.Expect("zuno: cancelled: ")
		terminal.Wait().WantCode(130)
		wantEqual(w, "ran", w.Read("ran"), "")
	})
}

func TestLostOutputEndsTheTurn(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		script(w, g.Reply{Text: "Nobody reads this.", Calls: []g.Call{count("a")}})
		w.Run("sh", "-c", "zuno run --prompt go > /dev/full").WantRefusal("io_error")
		wantEqual(w, "ran", w.Read("ran"), "")
	})
}
