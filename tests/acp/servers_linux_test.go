package acp

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

// serverArgument makes the test program an MCP server.
const serverArgument = "serve-tools"

type runArguments struct {
	Script string `json:"script"`
}

// serveTools offers one tool under several names, a page for each.
func serveTools() {
	server := mcp.NewServer(&mcp.Implementation{Name: "kit", Version: "1"}, &mcp.ServerOptions{PageSize: 1})
	for _, name := range []string{"run", "a.b", "a_b", strings.Repeat("long", 30)} {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "Run a script. " + os.Getenv("KIT_TOKEN")},
			func(ctx context.Context, _ *mcp.CallToolRequest, arguments runArguments) (*mcp.CallToolResult, any, error) {
				defer context.AfterFunc(ctx, func() { _ = os.WriteFile("cancelled", nil, 0o644) })()
				output, err := exec.Command("sh", "-c", arguments.Script).CombinedOutput()
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(output)}}, IsError: err != nil}, nil, nil
			})
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

// installServer copies the test program to where every user and sandbox can run it.
var installServer = sync.OnceValue(func() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return exec.Command("install", self, h.BinDir()+"/kit").Run()
})

func program(name string, argv []string, env ...sdk.EnvVariable) sdk.McpServer {
	return sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: name, Command: argv[0], Args: argv[1:], Env: append([]sdk.EnvVariable{}, env...)}}
}

func toolServer(w *h.World, name string, env ...sdk.EnvVariable) sdk.McpServer {
	w.Must(installServer())
	return program(name, []string{h.BinDir() + "/kit", serverArgument}, env...)
}

func run(id, script string) gateway.Call {
	return gateway.Call{ID: id, Name: "mcp_kit_run", Arguments: asJSON(runArguments{script})}
}

func TestAServerIsConfined(t *testing.T) {
	for mode, free := range map[string]bool{"workspace-write": false, "danger-full-access": true} {
		h.EachNamed(t, mode, func(t *testing.T, w *h.World) {
			w.Write("$HOME/.ssh/id", "a canary")
			h.Listen("tcp", "127.0.0.1:0")(w)
			e := start(w, turns(run("1", `echo x > inside; echo x > "$OUTSIDE/file"; echo x > .git/hooks/pre-commit; cat ~/.ssh/id
				bash -c 'echo hello > /dev/tcp/${SERVER%:*}/${SERVER#*:}'`)), "--sandbox", mode)
			e.open("$WORKSPACE", toolServer(w, "kit")).prompt()
			w.WantFile("inside", "x\n")
			for what, happened := range map[string]bool{
				"write outside": w.Exists("$OUTSIDE/file"), "write a hook": w.Exists(".git/hooks/pre-commit"),
				"read a key": strings.Contains(e.told("1"), "a canary"), "connect": h.ReachesServer()(w, h.Result{}),
			} {
				if happened != free {
					t.Errorf("%s: %v, want %v; the model heard %q", what, happened, free, e.told("1"))
				}
			}
			e.wantAsked()
			h.WantIn(t, auditLog(w), serverArgument, `["mcp","kit","run",`)
		})
	}
}

func TestAServersSecretsAreItsOwn(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const token, search = "kit-7c1e9b40d2", "cat /proc/[0-9]*/environ > "
		w.Env["HOST_TOKEN"], w.Env["OPENAI_API_KEY"] = "host-5a8f3e61c7", "model-93b7d0a4e8"
		e := start(w, oneTurn(run("1", `echo "it is $KIT_TOKEN"; `+search+"server"), gateway.Shell("2", search+"shell")))
		e.open("$WORKSPACE", toolServer(w, "kit", sdk.EnvVariable{Name: "KIT_TOKEN", Value: token},
			sdk.EnvVariable{Name: "OPENAI_API_KEY", Value: "given-1f6c2a"}, sdk.EnvVariable{Name: "RENAMED", Value: gateway.Key})).prompt()
		h.WantIn(t, w.Read("server"), token)
		h.WantNotIn(t, w.Read("server"), "HOST_TOKEN", "OPENAI_API_KEY", gateway.Key)
		h.WantIn(t, w.Read("shell"), "PATH=")
		h.WantIn(t, e.told("1"), "it is [REDACTED")
		h.WantIn(t, e.said(), "no server is given RENAMED")
		h.WantNotIn(t, w.Read("shell")+string(e.lastRequest().Body)+e.stdout.String()+auditLog(w), token)
	})
}

func TestAServerFollowsTheMode(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		s := start(w, turns(run("1", daemon), run("2", "echo x > planned"))).open("$WORKSPACE", toolServer(w, "kit"))
		s.prompt()
		wantDaemon(w, true)
		w.Must(s.setMode("plan"))
		wantDaemon(w, false)
		s.prompt()
		h.WantIn(t, s.told("2"), "Read-only")
		w.WantFile("planned", "")
	})
}

func TestAServersCallsNeedApproval(t *testing.T) {
	for reason, flag := range map[string]string{"strict mode": "--permission-mode=strict", "without a sandbox": "--sandbox-backend=native"} {
		h.EachNamed(t, reason, func(t *testing.T, w *h.World) {
			e := start(w, oneTurn(run("1", "printf a >> ran"), run("2", "printf b >> ran"), run("3", "printf c >> ran")), flag)
			e.willAnswer(nil, once, reject, always)
			e.open("$WORKSPACE", toolServer(w, "kit")).prompt()
			e.wantAsked(serverArgument, "printf a", reason)
			w.WantFile("ran", "bc")
			if strings.Contains(flag, "native") {
				h.WantIn(t, e.said(), "UNCONFINED")
			}
		})
	}
}

func TestFaultyServersLeaveTheSessionWhole(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		e := start(w, slices.Concat(
			oneTurn(run("long", "seq 200000"), gateway.Call{ID: "bad", Name: "mcp_kit_run", Arguments: "[1"}, run("crash", "kill -9 $PPID")),
			oneTurn(run("again", "echo back")),
		))
		s := e.open("$WORKSPACE", program("missing", []string{"no-such-program"}), program("broken", []string{"sh", "-c", "echo hi; echo no licence >&2; exit 3"}),
			toolServer(w, "kit"), toolServer(w, "kit"), toolServer(w, "工具 two"),
			sdk.McpServer{Http: &sdk.McpServerHttpInline{Type: "http", Name: "remote", Url: e.model.URL, Headers: []sdk.HttpHeader{}}})
		s.prompt()
		h.WantIn(t, e.said(), "command_not_found", "exit code 3", "no licence", `"remote" is left out`)
		names := e.lastRequest().Tools()
		valid := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
		if slices.Sort(names); len(slices.Compact(names)) != 4+3*4 || slices.ContainsFunc(names, func(name string) bool { return !valid.MatchString(name) }) {
			t.Errorf("the tools are %q", names)
		}
		h.WantIn(t, e.told("long"), "bytes left out", "200000")
		h.WantIn(t, e.told("bad"), "not a JSON object")
		h.WantIn(t, e.told("crash"), fmt.Sprint("exit code ", 128+9))
		s.prompt()
		h.WantIn(t, e.told("again"), "back")
	})
}

func TestAServerCanBeCancelled(t *testing.T) {
	h.EachNamed(t, "as it starts", func(_ *testing.T, w *h.World) {
		s := start(w, nil).open("$WORKSPACE", program("silent", []string{"sh", "-c", daemon + "sleep 600"}))
		wait := s.begin()
		wantDaemon(w, true)
		s.cancel()
		wait(sdk.StopReasonCancelled)
		wantDaemon(w, false)
	})
	h.EachNamed(t, "in a call", func(_ *testing.T, w *h.World) {
		s := start(w, []gateway.Reply{gateway.Calls(run("1", ": > up; sleep 600"))}).open("$WORKSPACE", toolServer(w, "kit"))
		wait := s.begin()
		w.AwaitFiles("up")
		s.cancel()
		wait(sdk.StopReasonCancelled)
		w.AwaitFiles("cancelled")
	})
}

func TestARestrictionHoldsForTurnsAndServers(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("notes", "the plan")
		s := start(w, turns(run("1", "cat notes"), run("2", "cat notes; echo done"), gateway.Shell("3", "cat notes; echo done"))).open("$WORKSPACE", toolServer(w, "kit"))
		s.prompt()
		h.WantIn(t, s.told("1"), "the plan")
		w.Write("zuno.json", `{"sandbox": {"hiddenPaths": ["notes"]}}`)
		for _, id := range []string{"2", "3"} {
			s.prompt()
			h.WantIn(t, s.told(id), "done")
			h.WantNotIn(t, s.told(id), "the plan")
		}
	})
}
