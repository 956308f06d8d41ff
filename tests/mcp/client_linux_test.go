package mcp

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

type args = map[string]any

// client is a session with a server of its own.
type client struct {
	*sdk.ClientSession
	w      *h.World
	ctx    context.Context
	server *h.Process
	in     io.Closer
}

func connect(w *h.World, options *sdk.ClientOptions, flags ...string) *client {
	w.T.Helper()
	server, in, out := w.StartPiped(append([]string{"zuno", "mcp"}, flags...)...)
	ctx, cancel := context.WithTimeout(context.Background(), 2*h.Patience)
	w.T.Cleanup(cancel)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options).Connect(ctx, &sdk.IOTransport{Reader: out, Writer: in}, nil)
	if err != nil {
		w.T.Fatalf("%v: %s", err, server.Wait())
	}
	w.T.Cleanup(func() {
		_ = in.Close()
		server.Wait().WantCode(0)
	})
	return &client{session, w, ctx, server, in}
}

type reply struct {
	t      testing.TB
	text   string
	failed bool
	// structured is what shell adds.
	structured struct {
		Output, ResolutionKind string
		ExitCode               int
		Truncated, TimedOut    bool
		Redacted               bool
		Denials                []struct{ Target, Remedy string }
	}
}

func (c *client) try(ctx context.Context, tool string, arguments args) (reply, error) {
	r := reply{t: c.w.T}
	result, err := c.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return r, err
	}
	r.text, r.failed = result.Content[0].(*sdk.TextContent).Text, result.IsError
	structured, err := json.Marshal(result.StructuredContent)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(structured, &r.structured)
	return r, err
}

func (c *client) call(tool string, arguments args) reply {
	c.w.T.Helper()
	r, err := c.try(c.ctx, tool, arguments)
	if err != nil {
		c.w.T.Errorf("%s: %v", tool, err)
	}
	return r
}

func (c *client) shell(script string) reply { return c.call("shell", args{"command": script}) }
func (c *client) read(path string) reply    { return c.call("read", args{"path": c.w.Expand(path)}) }

func (c *client) write(path, content string) reply {
	return c.call("write", args{"path": c.w.Expand(path), "content": content})
}

func (c *client) edit(path, old, replacement string) reply {
	return c.call("edit", args{"path": c.w.Expand(path), "old": old, "new": replacement})
}

func (r reply) succeeds(texts ...string) reply {
	r.t.Helper()
	return r.want(false, texts)
}

func (r reply) fails(texts ...string) reply {
	r.t.Helper()
	return r.want(true, texts)
}

func (r reply) want(failed bool, texts []string) reply {
	r.t.Helper()
	for _, text := range append(texts, "") {
		if r.failed != failed || !strings.Contains(r.text, text) {
			r.t.Errorf("want isError=%v and %q, got isError=%v and %.1000q", failed, texts, r.failed, r.text)
			break
		}
	}
	return r
}

func configure(w *h.World, settings string) { w.Write("$XDG_CONFIG_HOME/zuno/zuno.jsonc", settings) }

// holder is a script whose daemon keeps a lock on a file for as long as it lives.
func holder(name string) string {
	return "setsid flock " + name + ".lock sh -c ': > " + name + "; sleep 600' > /dev/null 2>&1 &\n"
}

func held(w *h.World, name string) bool { return w.Run("flock", "-n", name+".lock", "true").Code != 0 }
