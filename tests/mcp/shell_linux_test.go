package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	h "zuno/pkg/tests/internal/harness"
)

func TestShell(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		c := connect(w, nil)
		got := c.shell(`cat; echo out; echo err >&2; printf '\377'; exit 3`).fails("exit code 3").structured
		if got.Output != "out\nerr\n\uFFFD" || got.ExitCode != 3 || got.ResolutionKind != "confined" {
			t.Errorf("got %+v", got)
		}
		w.Mkdir("sub")
		c.call("shell", args{"command": "pwd", "workdir": "sub"}).succeeds(w.Path("sub") + "\n")
		c.call("shell", args{"command": "pwd", "workdir": "missing"}).fails("missing")
		c.call("shell", args{"command": "pwd", "cwd": "sub"}).fails("cwd")
		c.call("shell", args{"command": "pwd", "timeout": -1}).fails("timeout")
		c.shell("echo \x00").fails("invalid_command")
		if got := c.call("shell", args{"command": "sleep 600", "timeout": 0.05}).fails("timeout").structured; !got.TimedOut || got.ExitCode != 124 {
			t.Errorf("got %+v", got)
		}
		var calls sync.WaitGroup
		for n := range 64 {
			calls.Go(func() { c.shell(fmt.Sprintf("echo '<%d>'", n)).succeeds(fmt.Sprintf("<%d>\nexit code 0", n)) })
		}
		calls.Wait()
	})
}

func TestARefusalIsExplainedAndFollowsTheOutputSchema(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		c := connect(w, nil)
		const script = `touch "$OUTSIDE/new"`
		if denials := c.shell(script).fails("zuno: hint: ", "--write").structured.Denials; len(denials) != 1 || denials[0].Target != w.Path("$OUTSIDE/new") {
			t.Errorf("got %+v", denials)
		}
		list, err := c.ListTools(c.ctx, nil)
		w.Must(err)
		text, err := json.Marshal(list.Tools[0].OutputSchema)
		w.Must(err)
		var schema jsonschema.Schema
		w.Must(json.Unmarshal(text, &schema))
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		resolved, err := schema.Resolve(nil)
		w.Must(err)
		for _, script := range []string{script, "true"} {
			result, err := c.CallTool(c.ctx, &sdk.CallToolParams{Name: "shell", Arguments: args{"command": script}})
			w.Must(err)
			w.Must(resolved.Validate(result.StructuredContent))
		}
	})
}

func TestCallsShareASandbox(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		c := connect(w, nil)
		// The background process keeps the first call's output open.
		c.shell(`mkfifo /tmp/in /tmp/out; { read word < /tmp/in; echo "heard $word" > /tmp/out; } &`).succeeds()
		c.write("between", "x").succeeds()
		c.shell(`echo hello > /tmp/in; cat /tmp/out`).succeeds("heard hello")
		connect(w, nil).shell("test -e /tmp/in").fails()
	})
}

func TestCancellationEndsOneTree(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		c := connect(w, nil)
		ctx, cancel := context.WithCancel(c.ctx)
		var calls sync.WaitGroup
		calls.Go(func() { _, _ = c.try(ctx, "shell", args{"command": holder("cancelled") + "sleep 600"}) })
		calls.Go(func() { c.shell(holder("other") + "until [ -e finish ]; do sleep 0.01; done").succeeds() })
		if w.AwaitFiles("cancelled", "other"); !held(w, "cancelled") {
			t.Error("the daemon is not running")
		}
		cancel()
		w.Eventually("the cancelled call's daemon to end", func() bool { return !held(w, "cancelled") })
		w.Write("finish", "")
		if calls.Wait(); !held(w, "other") {
			t.Error("another call's daemon was ended")
		}
	})
}

func TestAFloodOfOutputTakesLittleMemory(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		c := connect(w, nil)
		got := c.shell(`echo first; yes 'a line of a log' | head -c 50000000; head -c 50000000 /dev/zero | tr '\0' a; echo; echo last`).
			succeeds("first\n", "bytes left out", "\nlast\n")
		_, line, _ := strings.Cut(w.Read(fmt.Sprintf("/proc/%d/status", c.server.PID)), "VmHWM:")
		var peak int
		_, err := fmt.Sscan(line, &peak)
		if w.Must(err); peak > 40<<10 || !got.structured.Truncated || len(got.text) > 50<<10 {
			t.Errorf("a peak of %d KiB, and %d bytes of text", peak, len(got.text))
		}
	})
}

func TestRedactionAndTheAuditLog(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		token := "ghp_" + strings.Repeat("a1B2", 9)
		w.Env["SERVICE_TOKEN"] = h.Canary
		w.Write("notes", "token "+token+"\nvalue "+h.Canary+"\n")
		c := connect(w, nil)
		for _, r := range []reply{c.shell("cat notes # " + token), c.read("notes")} {
			if r.succeeds("token [REDACTED: credential]\nvalue [REDACTED: credential]\n"); strings.Contains(r.structured.Output, token) {
				t.Errorf("got %+v", r.structured)
			}
		}
		c.write(".git/hooks/pre-commit", "x").fails()

		log := w.Read("$XDG_STATE_HOME/zuno/audit.jsonl")
		var got []string
		for line := range strings.Lines(log) {
			var record struct{ Surface, Outcome string }
			w.Must(json.Unmarshal([]byte(line), &record))
			got = append(got, record.Surface+" "+record.Outcome)
		}
		if strings.Join(got, ", ") != "mcp confined, mcp confined, mcp denied" || strings.Contains(log, token) || !strings.Contains(log, "cat notes") {
			t.Errorf("the log is %s", log)
		}
		w.Run("zuno", "audit", "verify").WantCode(0)

		c.write("notes", c.read("notes").text).fails("marker")
		c.edit("notes", "token [REDACTED: credential]", "").fails("marker")
		c.edit("notes", "value", "other").succeeds()
		w.WantFile("notes", "token "+token+"\nother "+h.Canary+"\n")
	})
}
