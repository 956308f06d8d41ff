package agent

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	g "zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

const ready = "> "

func openPrompt(w *h.World) *h.Terminal {
	terminal := w.StartOnTerminal(w.Command("zuno"))
	terminal.Expect(ready)
	terminal.Resize(31, 301) // so that no typed line wraps
	say(terminal, "", "")
	return terminal
}

// say enters a line, and waits for the answer and the next prompt.
func say(terminal *h.Terminal, line, answer string) {
	terminal.Enter(line)
	terminal.Expect(answer)
	terminal.Expect(ready)
}

// lingering is a call that holds a lock until it is ended.
func lingering(id string) g.Call { return g.Shell(id, "flock lock sh -c 'touch up; exec sleep 600'") }

func awaitEnd(w *h.World) { w.Shell("flock lock true") }

func TestAskKeepsConversationAgentAndDirectory(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w, g.Calls(g.Shell("a", "pwd; echo $((6*7))x > /dev/tty; echo $((6*7))x > /dev/console")), g.Says("one"),
			g.Reply{Status: 401}, g.Says("two"), g.Says("three"))
		terminal := openPrompt(w)
		say(terminal, "mkdir sub; cd sub", "sub")
		say(terminal, "/ask", "the prompt is empty")
		say(terminal, "/ask first", "one")
		h.WantIn(w.T, last(w, gateway).Result("a"), w.Path("sub")+"\n")
		h.WantNotIn(w.T, terminal.Output(), "42x")
		say(terminal, "/ask failed", "provider_unauthorized")
		say(terminal, "/agent plan", "plan")
		say(terminal, "/ask second", "two")
		wantEqual(w, "history", fmt.Sprint(last(w, gateway).Texts(g.User), last(w, gateway).Tools()), "[first second] [shell read]")
		say(terminal, "/forget", "")
		say(terminal, "/ask third", "three")
		wantEqual(w, "history", fmt.Sprint(last(w, gateway).Texts(g.User), last(w, gateway).Tools()), "[third] [shell read]")
	})
}

func TestAskGetsApprovalsOfItsOwn(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w, g.Calls(count("no"), count("yes"), count("interrupted"), count("later")), g.Says("next"))
		w.Env["ZUNO_CONFIG_CONTENT"] = `{"permission":{"rules":{"shell":{"echo *":"ask"}}}}`
		terminal := openPrompt(w)
		terminal.Enter("echo no >> ran")
		terminal.Expect("[y/a/n] ")
		say(terminal, "a", "")
		terminal.Enter("/ask go")
		for _, keys := range []string{"n\r", "y\r", h.CtrlC} {
			terminal.Expect("[y/a/n] ")
			terminal.Type(keys)
		}
		terminal.Expect("zuno: cancelled: ")
		terminal.Expect(ready)
		say(terminal, "/ask again", "next")
		h.WantIn(w.T, last(w, gateway).Result("no"), "not approved")
		wantEqual(w, "ran", w.Read("ran"), "no\nyes\n")
	})
}

func TestCtrlCEndsTheTurnAndNotThePrompt(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w, g.Calls(lingering("a"), count("b")), g.Says("back"), g.Reply{Text: "Waiting now.\n", Fault: g.Stall})
		terminal := openPrompt(w)
		terminal.Enter("/ask go")
		w.AwaitFiles("up")
		terminal.Type(h.CtrlC)
		terminal.Expect("zuno: cancelled: ")
		terminal.Expect(ready)
		awaitEnd(w)
		say(terminal, "/ask again", "back")
		h.WantIn(w.T, last(w, gateway).Result("a"), "cancelled")
		h.WantIn(w.T, last(w, gateway).Result("b"), "did not run")
		wantEqual(w, "ran", w.Read("ran"), "")
		terminal.Enter("/ask more")
		terminal.Expect("Waiting")
		terminal.Signal(syscall.SIGTERM)
		terminal.Wait().WantCode(143)
	})
}

func TestPromptOverHTTP(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		gateway := script(w, g.Reply{Text: "Looking.", Calls: []g.Call{g.Shell("a", "true")}}, g.Reply{Text: "A false start.", Fault: g.Cut}, g.Says("Done."),
			g.Calls(g.Shell("b", "echo hi")), g.Reply{Status: 401}, g.Reply{Status: 401})
		api := w.Serve("--agent", "plan")
		post := func(body string, status int) string {
			answer := api.Do(api.Request(http.MethodPost, "/v1/prompt", body))
			wantEqual(w, body, answer.Status, status)
			return answer.Body
		}
		for _, body := range []string{`{}`, `{"prompt":"x","model":"a/b"}`, `{"prompt":"x","maxSteps":201}`} {
			h.WantIn(w.T, post(body, 400), "invalid_request")
		}
		h.WantIn(w.T, post(`{"prompt":"x","agent":"build"}`, 403), "wider_than_server")
		wantEqual(w, "result", post(`{"prompt":"one"}`, 200),
			`{"stopReason":"end_turn","text":"Looking.\nDone.","truncated":false,"calls":[{"id":"call-1","tool":"shell","title":"shell true","failed":false}],"warnings":[]}`+"\n")
		h.WantIn(w.T, post(`{"prompt":"two","stream":true}`, 200), "event: tool_started\n", `"result":"hi\nexit code 0"`, "event: error\n"+`data: {"error":{"code":"provider_unauthorized"`)
		h.WantIn(w.T, post(`{"prompt":"three"}`, 502), "provider_unauthorized")
		wantEqual(w, "history", fmt.Sprint(last(w, gateway).Texts(g.User)), "[three]")
	})
}

func TestTurnEndsWhenTheClientLeaves(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		script(w, g.Calls(lingering("a"), count("b")))
		api := w.Serve()
		conn, err := net.Dial(api.Network, api.Address)
		w.Must(err)
		w.Must(api.Request(http.MethodPost, "/v1/prompt", `{"prompt":"go"}`).Write(conn))
		w.AwaitFiles("up")
		w.Must(conn.Close())
		awaitEnd(w)
		api.Stop().WantCode(0)
		wantEqual(w, "commands", strings.Count(auditLog(w), `"surface":"agent"`), 1)
	})
}

func TestAuditLogTellsTheModelFromTheUser(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		calls := g.Calls(g.Shell("a", "echo model"), call("b", "read", `{"path":"note"}`), call("c", "write", `{"path":".git/config","content":""}`))
		script(w, calls, g.Says("one"), calls, g.Says("two"))
		w.Write("note", "")
		terminal := openPrompt(w)
		say(terminal, "echo user", "user")
		say(terminal, "/ask go", "one")
		api := w.Serve()
		api.Exec(h.Exec{Script: "echo client"})
		api.Do(api.Request(http.MethodPost, "/v1/prompt", `{"prompt":"go"}`))
		wantEqual(w, "surfaces", w.Shell(`zuno audit verify >&2; zuno audit list | awk '{ printf "%s ", $4 }'`), "prompt agent agent agent serve agent agent agent ")
	})
}
