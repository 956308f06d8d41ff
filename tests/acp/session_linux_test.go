package acp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

func read(id, path string) gateway.Call {
	return gateway.Call{ID: id, Name: "read", Arguments: asJSON(map[string]string{"path": path})}
}

func TestLinksAndTextAreStreamedThroughTheGates(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("my notes.txt", "the notes\n```\n")
		w.Write("$HOME/.ssh/id", "a canary")
		e := start(w, []gateway.Reply{
			gateway.Calls(read("notes", w.Path("my notes.txt")), read("key", w.Path("$HOME/.ssh/id"))), gateway.Says("it says three \x1b[2Jthings"),
		})
		e.open("$WORKSPACE").prompt(
			sdk.ResourceLinkBlock("notes", "file://"+w.Path("my%20notes.txt")), sdk.TextBlock(" sum up\n"), sdk.ResourceLinkBlock("id", "file://"+w.Path("$HOME/.ssh/id")))

		first := e.model.Requests()[0]
		blocks := first.Texts(gateway.User)
		if len(blocks) != 3 || blocks[1] != " sum up\n" {
			t.Fatalf("the model got %q", blocks)
		}
		h.WantIn(t, blocks[0], w.Path("my notes.txt"))
		h.WantNotIn(t, string(first.Body), "the notes")
		h.WantIn(t, e.told("notes"), "the notes")
		h.WantIn(t, e.told("key"), "permission_denied")
		h.WantNotIn(t, string(e.lastRequest().Body)+e.shown(), "a canary", `\u001b`)
		if len(e.chunks()) < 2 || !strings.HasPrefix(e.said(), "it says three ") {
			t.Errorf("the answer came as %q", e.chunks())
		}
		h.WantIn(t, e.shown(), `"kind":"read"`, `"in_progress"`, `"completed"`, `"failed"`, "````\\nthe notes")
		h.WantIn(t, auditLog(w), `"surface":"acp"`, `"outcome":"denied"`)
	})
}

func TestPermission(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		count := func(id string) gateway.Call { return gateway.Shell(id, "printf x >> count") }
		e := start(w, slices.Concat(
			oneTurn(count("rejected"), count("dismissed"), count("once"), count("always"), count("unasked")), oneTurn(count("elsewhere")),
		), "--permission-mode", "strict")
		e.willAnswer(nil, reject, "", once, always, reject)
		e.open("$WORKSPACE").prompt()
		h.WantIn(t, e.told("rejected"), "not approved")
		h.WantIn(t, e.told("dismissed"), "not approved")
		w.WantFile("count", "xxx")
		e.open("$WORKSPACE").prompt()
		w.WantFile("count", "xxx")
		e.wantAsked("printf x", "strict mode", `"call-3"`, `"execute"`, `"call-1"`)
	})
}

func TestAnUnlistedDomainIsAskedAbout(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		site := httptest.NewServer(http.NotFoundHandler())
		defer site.Close()
		address := site.Listener.Addr().String()
		name := strings.Replace(address, "127.0.0.1", "localhost", 1)
		fetch := func(id string) gateway.Call {
			return gateway.Shell(id, `curl -so /dev/null --noproxy "" -w '%{http_code} ' http://`+name+" >> codes")
		}
		e := start(w, oneTurn(fetch("rejected"), fetch("always"), fetch("unasked")), "--allow-domain", address)
		e.willAnswer(nil, reject, always)
		e.open("$WORKSPACE").prompt()
		w.WantFile("codes", "403 404 404 ")
		e.wantAsked("connecting to "+name, "connecting to "+name)
	})
}

func TestModes(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		e := start(w, turns(gateway.Shell("1", "echo x > planned"), gateway.Shell("2", "echo x > built")))
		s := e.open("$WORKSPACE")
		if s.modes.CurrentModeId != "build" || len(s.modes.AvailableModes) != 2 {
			t.Errorf("the modes are %s", asJSON(s.modes))
		}
		w.Must(s.setMode("plan"))
		wantError(t, s.setMode("biuld"), "no agent", "the mode is still plan")
		s.prompt()
		w.WantFile("planned", "")
		h.WantNotIn(t, fmt.Sprint(e.lastRequest().Tools()), "write", "edit")
		w.Must(s.setMode("build"))
		s.prompt()
		w.WantFile("built", "x\n")
		h.WantIn(t, e.shown(), `"currentModeId":"plan"`)
	})
}

func TestNoModeIsWiderThanTheFirst(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		s := start(w, turns(gateway.Shell("1", "echo x > built")), "--agent", "plan").open("$WORKSPACE")
		h.WantNotIn(t, asJSON(s.modes), "build")
		wantError(t, s.setMode("build"), "permission_denied", "--agent")
		s.prompt()
		w.WantFile("built", "")
	})
}

func TestAModeWithNoShellIsRefused(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$OUTSIDE/secret", "")
		s := start(w, turns(gateway.Shell("1", "echo x > built")), "--hide", w.Path("$OUTSIDE/secret")).open("$WORKSPACE")
		w.Shell(`rm "$OUTSIDE/secret"`) // so that no new sandbox can be built
		wantError(t, s.setMode("plan"), "invalid_path", "the mode is still build")
		w.Write("$OUTSIDE/secret", "")
		s.prompt()
		w.WantFile("built", "x\n")
	})
}

func TestAnApprovalDoesNotOutlastItsMode(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		s := start(w, turns(gateway.Shell("1", "echo x > built")), "--permission-mode", "strict").open("$WORKSPACE")
		s.willAnswer(func() {
			if err := s.setMode("plan"); err != nil {
				t.Error(err)
			}
		}, once)
		s.prompt()
		w.WantFile("built", "")
		h.WantIn(t, s.said(), "the mode changed")
	})
}

func TestCancellation(t *testing.T) {
	h.EachNamed(t, "of a command", func(t *testing.T, w *h.World) {
		s := start(w, oneTurn(gateway.Shell("1", daemon+"sleep 600"), gateway.Shell("2", "echo x > next"))).open("$WORKSPACE")
		wait := s.begin()
		wantDaemon(w, true)
		_, err := s.try()
		wantError(t, err, "in the middle of a turn")
		s.cancel()
		wait(sdk.StopReasonCancelled)
		wantDaemon(w, false)
		s.prompt()
		w.WantFile("next", "")
	})
	h.EachNamed(t, "of a stream", func(_ *testing.T, w *h.World) {
		s := start(w, []gateway.Reply{{Text: "let me think about it", Fault: gateway.Stall}}).open("$WORKSPACE")
		wait := s.begin()
		w.Eventually("text before the stream's end", func() bool { return s.said() != "" })
		s.cancel()
		wait(sdk.StopReasonCancelled)
	})
	h.EachNamed(t, "of a question", func(_ *testing.T, w *h.World) {
		s := start(w, []gateway.Reply{gateway.Calls(gateway.Shell("1", "echo x > ran"))}, "--permission-mode", "strict").open("$WORKSPACE")
		s.willAnswer(s.cancel, once)
		s.begin()(sdk.StopReasonCancelled)
		w.WantFile("ran", "")
	})
}

// The library waits between a prompt and its cancellation, so this writes both at once.
func TestACancellationRightBehindItsPrompt(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		s := start(w, []gateway.Reply{{Fault: gateway.StallHeaders}}).open("$WORKSPACE")
		_, err := fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":"raw","method":"session/prompt","params":{"sessionId":%[1]q,"prompt":[{"type":"text","text":"hi"}]}}`+"\n"+
			`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":%[1]q}}`+"\n", s.id)
		w.Must(err)
		w.Eventually("the prompt's result", func() bool { return strings.Contains(s.stdout.String(), `"id":"raw"`) })
		h.WantIn(t, s.stdout.String(), `"stopReason":"cancelled"`)
	})
}

func TestEachSessionHasItsOwnProject(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("sub")
		w.Write("$OUTSIDE/zuno.json", `{"sandbox": {"mode": "read-only"}}`)
		e := start(w, []gateway.Reply{
			gateway.Calls(gateway.Shell("1", `pwd > ../up; echo x > "$OUTSIDE/reached"; until [ -e ../proceed ]; do sleep 0.01; done`)),
			gateway.Calls(gateway.Shell("2", "pwd; echo x > own")), gateway.Says("second"), gateway.Says("first"),
		})
		first, second := e.open("$WORKSPACE/sub"), e.open("$OUTSIDE")
		wait := first.begin()
		w.AwaitFiles("up")
		second.prompt()
		h.WantIn(t, e.told("2"), w.Outside+"\n", "Read-only")
		second.cancel()
		w.Write("proceed", "")
		wait(sdk.StopReasonEndTurn)
		w.WantFile("up", w.Path("sub")+"\n")
		w.WantFile("$OUTSIDE/reached", "")
	})
}

func TestErrorsHaveACodeAndHints(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$OUTSIDE/zuno.json", `{"sandbox": {"backend": "native"}}`)
		e := start(w, []gateway.Reply{gateway.Status(401), gateway.Says("hello")})
		for dir, code := range map[string]string{".": "invalid_path", "$WORKSPACE/missing": "invalid_path", "$OUTSIDE": "invalid_config", "$HOME": "invalid_policy"} {
			_, err := e.tryOpen(dir)
			wantError(t, err, `"code":"`+code+`"`, `"hints":[`, "hint: ")
		}
		_, err := session{editor: e, id: "nobody"}.try()
		wantError(t, err, "no session")
		s := e.open("$WORKSPACE")
		_, err = s.try(sdk.ImageBlock("AAAA", "image/png"))
		wantError(t, err, "image", "-32602")
		_, err = s.try()
		wantError(t, err, "401", `"hints":[`)
		s.prompt()

		_, err = start(w, nil, "--workspace", w.Workspace).tryOpen("$OUTSIDE")
		wantError(t, err, "not in the workspace")
	})
}

func TestNoProcessIsLeft(t *testing.T) {
	endings := map[string]func(session){
		"end of input": func(s session) { s.w.Must(s.in.Close()); s.zuno.Wait() },
		"TERM":         func(s session) { s.zuno.Signal(syscall.SIGTERM); s.zuno.Wait() },
		"close": func(s session) {
			_, err := s.conn.CloseSession(s.ctx, sdk.CloseSessionRequest{SessionId: s.id})
			s.w.Must(err)
		},
	}
	for name, end := range endings {
		for tool, call := range map[string]gateway.Call{"shell": gateway.Shell("1", daemon+"sleep 600"), "server": run("1", daemon+"sleep 600")} {
			h.EachNamed(t, name+" "+tool, func(_ *testing.T, w *h.World) {
				s := start(w, []gateway.Reply{gateway.Calls(call)}).open("$WORKSPACE", toolServer(w, "kit"))
				go func() { _, _ = s.try() }() // whose reply may be lost with the connection
				wantDaemon(w, true)
				end(s)
				wantDaemon(w, false)
			})
		}
	}
}

func TestASessionHasItsProfilesSecret(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const value = "plainpassword"
		site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			fmt.Fprint(out, "got ", r.Header.Get("X-Key") == value, " ", r.Header.Get("X-Key"))
		}))
		defer site.Close()
		host := strings.Replace(site.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
		w.Env["THING"] = value
		w.Env["ZUNO_PROFILE"] = "mine"
		w.Write("$XDG_CONFIG_HOME/zuno/zuno.jsonc", `{"profile": {"mine": {"sandbox": {"secrets": ["THING@`+host+`"]}}}}`)
		e := start(w, oneTurn(gateway.Shell("use", `{ env; curl -s -H "X-Key: $THING" http://`+host+"; } > seen")))
		e.open("$WORKSPACE").prompt()
		h.WantIn(t, w.Read("seen"), "got true")
		h.WantNotIn(t, w.Read("seen")+e.shown()+auditLog(w), value)
	})
}

func TestSessionsWorkInADraft(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("f", "old\n")
		write := gateway.Call{ID: "write", Name: "write", Arguments: asJSON(map[string]string{"path": "new", "content": "written\n"})}
		e := start(w, slices.Concat(turns(write, gateway.Shell("append", "cat new >> f"), read("read", "f")), oneTurn(gateway.Shell("second", "cat f"))),
			"--draft", "d", "--permission-mode", "allow_all")
		first := e.open("$WORKSPACE")
		for range 3 {
			first.prompt()
		}
		h.WantIn(t, e.told("read"), "old", "written")
		_, err := e.tryOpen("$WORKSPACE")
		wantError(t, err, "one sandbox at a time")
		_, err = e.conn.CloseSession(e.ctx, sdk.CloseSessionRequest{SessionId: first.id})
		w.Must(err)
		e.open("$WORKSPACE").prompt()
		h.WantIn(t, e.told("second"), "written")
		h.WantIn(t, w.Shell("ls; cat f; zuno draft diff --stat"), "f\nold\nmodified", "2 changes")
	})
}
