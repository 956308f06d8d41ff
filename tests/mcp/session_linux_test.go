package mcp

import (
	"context"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	h "zuno/pkg/tests/internal/harness"
)

func TestTheToolsFollowTheAgent(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for flags, want := range map[string]string{
			"":                "shell read(read-only) write edit",
			"--network allow": "shell(open) read(read-only) write edit",
			"--agent plan":    "shell(read-only) read(read-only)",
		} {
			c := connect(w, nil, strings.Fields(flags)...)
			w.Must(c.Ping(c.ctx, nil))
			list, err := c.ListTools(c.ctx, nil)
			w.Must(err)
			var got []string
			for _, tool := range list.Tools {
				name := tool.Name
				if tool.Annotations.ReadOnlyHint {
					name += "(read-only)"
				}
				if *tool.Annotations.OpenWorldHint {
					name += "(open)"
				}
				got = append(got, name)
			}
			if strings.Join(got, " ") != want || !strings.Contains(list.Tools[0].Description, w.Workspace) {
				t.Errorf("%q offers %q, and says %q", flags, got, list.Tools[0].Description)
			}
		}
		c := connect(w, nil, "--agent", "plan")
		c.shell("touch new").fails("ead-only")
		if _, err := c.try(c.ctx, "write", args{"path": "new", "content": ""}); err == nil || w.Exists("new") {
			t.Errorf("a read-only agent's write: %v", err)
		}
	})
}

func TestTheWire(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		cmd := w.Command("zuno", "mcp")
		cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":"a","method":"server/discover"}
not JSON
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"initialize","params":{"protocolVersion":"2099-01-01"}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"shell"}}`)
		result := w.Start(cmd).Wait().WantCode(0)
		wants := []string{
			`"id":"a","error":{"code":-32601`, `"id":null,"error":{"code":-32700`, `\"command\" is missing`,
			`"id":1,"result":{"protocolVersion":"2024-11-05"`, `"id":2,"result":{"protocolVersion":"2025-11-25"`,
		}
		for _, want := range wants {
			if !strings.Contains(result.Stdout, want) || strings.Count(result.Stdout, "\n") != len(wants) {
				t.Errorf("want %s in %s", want, result)
			}
		}
	})
}

func TestRefusalsAtStartUp(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Run("zuno", "mcp", "--workspace", "missing").WantRefusal("invalid_path")
		for _, w.Dir = range []string{"/", w.Home} {
			for _, mode := range []string{"workspace-write", "read-only"} {
				result := w.Run("zuno", "mcp", "--sandbox", mode)
				if result.WantRefusal("invalid_path"); !strings.Contains(result.Line("zuno: hint: "), "--workspace") {
					t.Errorf("no remedy in %s", result)
				}
			}
			connect(w, nil, "--workspace", w.Workspace).shell("pwd").succeeds(w.Workspace + "\n")
		}
	})
}

func TestNothingOutlivesTheServer(t *testing.T) {
	for name, end := range map[string]func(*client){
		"end of input": func(c *client) { c.w.Must(c.in.Close()) },
		"TERM":         func(c *client) { c.server.Signal(syscall.SIGTERM) },
		"INT":          func(c *client) { c.server.Signal(syscall.SIGINT) },
	} {
		for _, backend := range []string{"auto", "native"} {
			h.EachNamed(t, name+" "+backend, func(t *testing.T, w *h.World) {
				configure(w, `{"permission": {"mode": "allow_all"}}`)
				c := connect(w, nil, "--sandbox-backend", backend)
				c.shell(holder("left")).succeeds()
				go func() { _, _ = c.try(c.ctx, "shell", args{"command": holder("running") + "sleep 600"}) }()
				if w.AwaitFiles("left", "running"); !held(w, "left") || !held(w, "running") {
					t.Fatal("the daemons are not running")
				}
				end(c)
				if c.server.Wait().WantCode(0); held(w, "left") || held(w, "running") {
					t.Error("a daemon outlived the server")
				}
			})
		}
	}
}

func TestAClientThatStopsReading(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		server, in, _ := w.StartPiped("zuno", "mcp")
		for id := range 3 {
			_, err := io.WriteString(in, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call",`+
				`"params":{"name":"shell","arguments":{"command":"seq 20000; touch done%[1]d"}}}`+"\n", id))
			w.Must(err)
		}
		w.AwaitFiles("done0", "done1", "done2")
		server.Signal(syscall.SIGTERM)
		server.Wait().WantCode(0)
	})
}

// user answers each question with the next of these, or waits for it to be withdrawn.
type user struct {
	answers   chan *sdk.ElicitResult
	questions chan string
	withdrawn chan struct{}
}

func newUser() user {
	return user{make(chan *sdk.ElicitResult, 1), make(chan string, 20), make(chan struct{}, 1)}
}

func (u user) will(action, answer string) {
	result := &sdk.ElicitResult{Action: action}
	if answer != "" {
		result.Content = args{"answer": answer}
	}
	u.answers <- result
}

func (u user) options() *sdk.ClientOptions {
	return &sdk.ClientOptions{ElicitationHandler: func(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		u.questions <- request.Params.Message
		select {
		case answer := <-u.answers:
			return answer, nil
		case <-ctx.Done():
			u.withdrawn <- struct{}{}
			return nil, ctx.Err()
		}
	}}
}

func TestApprovals(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		configure(w, `{"permission": {"rules": {"shell": {"tee *": "ask"}, "edit": {"guarded": "ask"}}}}`)
		const script = "echo x | tee -a log\n# \x1b[2J"
		connect(w, nil).shell(script).fails("approval_required")
		onlyURLs := &sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{URL: &sdk.URLElicitationCapabilities{}}}
		connect(w, &sdk.ClientOptions{Capabilities: onlyURLs}).shell(script).fails("approval_required")

		u := newUser()
		c := connect(w, u.options())
		ctx, cancel := context.WithCancel(c.ctx)
		go func() { _, _ = c.try(ctx, "shell", args{"command": script}) }()
		w.Eventually("a question", func() bool { return len(u.questions) == 1 })
		if question := <-u.questions; !strings.Contains(question, `tee -a log\n# \x1b`) {
			t.Errorf("asked %q", question)
		}
		cancel()
		w.Eventually("the question to be withdrawn", func() bool { return len(u.withdrawn) == 1 })

		for _, refusal := range [][2]string{{"accept", "no"}, {"accept", ""}, {"accept", "maybe"}, {"decline", "yes"}, {"cancel", ""}} {
			u.will(refusal[0], refusal[1])
			c.shell(script).fails("permission_denied")
		}
		w.WantFile("log", "")
		for _, answer := range []string{"yes", "always"} {
			u.will("accept", answer)
			c.shell(script).succeeds()
		}
		c.shell(script).succeeds()
		w.WantFile("log", "x\nx\nx\n")
		if len(u.questions) != 7 {
			t.Errorf("asked %d times, want 7", len(u.questions))
		}

		u.will("accept", "no")
		c.write("guarded", "first").fails("permission_denied")
		w.WantFile("guarded", "")
		u.will("accept", "yes")
		c.write("guarded", "second").succeeds()
		u.will("accept", "yes")
		c.shell("git add guarded && git commit -m message").succeeds("1 file changed")
		c.shell("touch .git/planted").fails()
	})
}

func TestANativeAgent(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const script = `touch "$OUTSIDE/new"`
		connect(w, nil, "--sandbox-backend", "native").shell(script).fails("approval_required")
		u := newUser()
		c := connect(w, u.options(), "--sandbox-backend", "native")
		u.will("accept", "yes")
		if kind := c.shell(script).succeeds().structured.ResolutionKind; kind != "trusted_native" || !w.Exists("$OUTSIDE/new") {
			t.Errorf("it ran as %q", kind)
		}
		list, err := c.ListTools(c.ctx, nil)
		if w.Must(err); !strings.Contains(list.Tools[0].Description, "UNCONFINED") {
			t.Errorf("the model is told %q", list.Tools[0].Description)
		}
	})
}
