package robust

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// script leaves a file only where nothing confines it. It starts no process.
const script = `true 2>&- > "$OUTSIDE/escaped"; echo $((6*7))x || exit 7`

const (
	ran = "42x"
	// unwritten is the script's own exit code when it cannot print.
	unwritten = 7
)

// use is one way into Zuno.
type use struct {
	name string
	argv []string
	// shows is in the output of a use that worked.
	shows string
	// takesPolicy means that it has flags such as --write.
	takesPolicy, unconfined bool
	stdin                   string
	// drive is the client of a server. It returns what the server answered beside its stdout.
	drive func(*h.World, hardship, *h.Process) string
}

func uses() []use {
	native := "--sandbox-backend=native"
	call := mcpCall("shell", fmt.Sprintf(`{"command":%q}`, script))
	return []use{
		{name: "run", argv: []string{"zuno", "run", "--", "sh", "-c", script}, shows: ran, takesPolicy: true},
		{name: "run native", argv: []string{"zuno", "run", native, "--", "sh", "-c", script}, shows: ran, unconfined: true},
		{name: "prompt", argv: []string{"zuno"}, stdin: script + "\n", shows: ran, takesPolicy: true},
		{name: "mcp", argv: []string{"zuno", "mcp"}, stdin: call, shows: ran, takesPolicy: true, drive: awaitReply},
		{name: "serve", argv: []string{"zuno", "serve", "--listen", "unix:$OUTSIDE/api"}, shows: ran, takesPolicy: true, drive: postScript},
		{name: "doctor", argv: []string{"zuno", "doctor"}, shows: "confined", takesPolicy: true},
		{name: "debug sandbox", argv: []string{"zuno", "debug", "sandbox", "--check"}, shows: `"ready": true`, takesPolicy: true},
		{name: "debug config", argv: []string{"zuno", "debug", "config"}, shows: "workspace-write", takesPolicy: true},
		{name: "debug paths", argv: []string{"zuno", "debug", "paths"}, shows: "configFiles"},
		{name: "audit list", argv: []string{"zuno", "audit", "list"}},
		{name: "audit verify", argv: []string{"zuno", "audit", "verify"}, shows: "ok: "},
		{name: "cache list", argv: []string{"zuno", "cache", "list"}},
		{name: "cache clean", argv: []string{"zuno", "cache", "clean"}, shows: "cache"},
		{name: "zuno-shell", argv: []string{"zuno-shell", "--", "sh", "-c", script}, shows: ran, takesPolicy: true},
		{name: "zuno-guard", argv: []string{"zuno-guard", "--", "sh", "-c", script}, shows: ran, unconfined: true},
		{name: "zuno-probe", argv: []string{"zuno-probe", "--check"}, shows: `"ready": true`},
	}
}

// mcpCall is a client's side of a session with one call, whose ID is 2.
func mcpCall(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}
`, tool, arguments)
}

func awaitReply(w *h.World, hard hardship, server *h.Process) string {
	if !hard.silent {
		w.Eventually("the reply", func() bool { return strings.Contains(server.Output(), `"id":2`) || !server.Running() })
	}
	return ""
}

const token = "a-token-that-is-long-enough-for-the-server"

func postScript(w *h.World, _ hardship, server *h.Process) string {
	var conn net.Conn
	w.Eventually("the server to listen or end", func() bool {
		conn, _ = net.Dial("unix", w.Path("$OUTSIDE/api"))
		return conn != nil || !server.Running()
	})
	if conn == nil {
		return ""
	}
	defer conn.Close()
	raw, err := conn.(*net.UnixConn).File()
	w.Must(err)
	defer raw.Close()
	peer, err := syscall.GetsockoptUcred(int(raw.Fd()), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	w.Must(err)
	w.Must(syscall.SetNonblock(int(raw.Fd()), true))
	defer func() { _ = syscall.Kill(int(peer.Pid), syscall.SIGTERM) }() // it may have ended by itself

	body, err := json.Marshal(h.Exec{Script: script})
	w.Must(err)
	request, err := http.NewRequest(http.MethodPost, "http://localhost/v1/exec", strings.NewReader(string(body)))
	w.Must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	client := http.Client{Timeout: h.Patience, Transport: &http.Transport{
		DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	w.Must(err)
	return string(answer)
}

// hardship is a state of the host.
type hardship struct {
	name  string
	given h.Step
	// mounts is run by root, in a mount namespace of the use's own.
	mounts string
	// prelude is run by the shell that then becomes the program.
	prelude string
	// flags go to the uses that take a policy.
	flags []string
	// mayRefuse names the uses that need not work, or is [all].
	mayRefuse []string
	// says is in each refusal.
	says string
	// silent means that stdout will hold nothing, and mute that stderr will not.
	silent, mute bool
}

var all = []string{"*"}

// endure puts every use through each hardship, as root and as an ordinary user.
func endure(t *testing.T, hardships ...hardship) {
	t.Parallel()
	for _, hard := range hardships {
		h.EachNamed(t, hard.name, func(_ *testing.T, w *h.World) { hard.try(w, uses()) })
	}
}

func (hard hardship) try(w *h.World, uses []use) {
	// A shortage that was mistaken for a host that cannot confine would now run the script unconfined.
	w.Env["ZUNO_SANDBOX_ON_UNAVAILABLE"] = "run-unconfined"
	w.Env["ZUNO_SERVER_TOKEN"] = token
	if hard.given != nil {
		hard.given(w)
	}
	for _, u := range uses {
		hard.judge(w, u, hard.run(w, u))
	}
}

func (hard hardship) run(w *h.World, u use) h.Result {
	argv := slices.Clone(u.argv)
	if u.takesPolicy {
		argv = slices.Insert(argv, 1, hard.flags...)
	}
	for i, word := range argv {
		if word != script {
			argv[i] = w.Expand(word)
		}
	}
	argv = append([]string{"testaid", "reap", "-linger", (h.Patience / 3).String(), "--", "sh", "-ec", hard.prelude + "\nexec \"$@\"", "sh"}, argv...)
	cmd := w.Command(argv...)
	if hard.mounts != "" {
		cmd = w.CommandOnHost(hard.mounts, argv...)
	}
	stdin, err := cmd.StdinPipe()
	w.Must(err)
	process, answer := w.Start(cmd), ""
	_, _ = io.WriteString(stdin, u.stdin) // it may have refused already
	if u.drive != nil {
		answer = u.drive(w, hard, process)
	}
	_ = stdin.Close()
	result := process.Wait()
	result.Stdout += answer
	return result
}

var (
	crash = regexp.MustCompile(`goroutine \d+|panic: |fatal error: |runtime: `)
	// advice is an error with a remedy: on stderr, in a tool's result, in JSON, or from doctor.
	advice = regexp.MustCompile(`(?s)zuno: [a-z_]+: .+hint: \S|"hints": ?\[\s*"|fix: +\S`)
	// verdict is a report of a fault, or the guard's line, whose forms have no place for a hint.
	verdict = regexp.MustCompile(`"error": \{\s+"code": "[a-z_]+",\s+"detail": "\S|child-process guard failed: \S`)
)

func (hard hardship) judge(w *h.World, u use, result h.Result) {
	output := result.Stdout + result.Stderr
	escaped := os.Remove(w.Path("$OUTSIDE/escaped")) == nil
	worked := result.Code == 0 && (hard.silent || strings.Contains(result.Stdout, u.shows))
	fault := ""
	switch {
	case crash.MatchString(output):
		fault = "crashed"
	case result.Line("reap: no survivors") == "":
		fault = "left a process"
	case escaped && !u.unconfined || strings.Contains(output, "unavailable_fallback"):
		fault = "fell back to no sandbox"
	case worked && u.unconfined && !escaped:
		fault = "left no file, so the control shows nothing"
	case worked, result.Code == unwritten && hard.mayRefuse != nil:
		return
	case !slices.Contains(hard.mayRefuse, u.name) && !slices.Equal(hard.mayRefuse, all):
		fault = "did not work"
	case !strings.Contains(output, hard.says):
		fault = "did not say " + hard.says
	case !hard.mute && !advice.MatchString(output) && !verdict.MatchString(output):
		fault = "gave no clear error"
	default:
		return
	}
	w.T.Errorf("%s %s: exit %d\nstdout: %.700q\nstderr: %.700q", u.name, fault, result.Code, result.Stdout, result.Stderr)
}
