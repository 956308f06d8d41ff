package ordinary

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	g "zuno/pkg/tests/internal/gateway"
	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

const (
	globalFile = "$XDG_CONFIG_HOME/zuno/zuno.json"
	limit      = 1 << 20
)

// clients run a script as a client of each surface, and return all that it is told.
func clients(w *h.World) map[string]func(script string) string {
	api := w.Serve()
	return map[string]func(string) string{
		"serve": func(script string) string { return api.Exec(h.Exec{Script: script}).Body },
		"mcp": func(script string) string {
			server, in, out := w.StartPiped("zuno", "mcp")
			defer server.Wait()
			defer in.Close()
			_, err := fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"shell","arguments":%s}}`+"\n", g.Shell("", script).Arguments)
			w.Must(err)
			reply, err := bufio.NewReader(out).ReadString('\n')
			w.Must(err)
			return reply
		},
		"model": func(script string) string {
			gateway := g.Start(w.T, g.Calls(g.Shell("1", script)), g.Says("done"))
			w.Env["ZUNO_CONFIG_CONTENT"] = gateway.Config(g.Chat)
			w.Run("zuno", "run", "--prompt", "go").WantCode(0)
			return gateway.Requests()[1].Result("1")
		},
	}
}

func wantIn(t *testing.T, surface, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%s: want %q in %.1000q", surface, part, text)
	}
}

func TestClientsRemoveFiles(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const tree = "mkdir -p tree/a && rm -r tree && echo $((6*7))x"
		for name, run := range clients(w) {
			wantIn(t, name, run("touch junk && rm junk && echo $((6*7))x"), "42x")
			wantIn(t, name, run(tree), "approval_required")
		}
		w.Write(globalFile, `{"permission": {"rules": {"shell": {"rm *": "allow"}}}}`)
		for name, run := range clients(w) {
			wantIn(t, name, run(tree), "42x")
		}
	})
}

// Only verdicts are asked for: nothing is removed.
func TestTheGateSeesEachVariableThatTheCommandGets(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const proxied = "--allow-domain=example.test"
		script, added := "", 0
		for entry := range strings.Lines(w.Run("zuno", "run", proxied, "--", "env").WantCode(0).Stdout) {
			name, value, _ := strings.Cut(strings.TrimSpace(entry), "=")
			if _, inherited := w.Env[name]; !inherited && value != "" && name != "PWD" {
				script, added = script+`rm -rf "$`+name+`"/*; `, added+1
			}
		}
		if added < 5 {
			t.Fatalf("Zuno set only %q", script)
		}
		refused := func(flag, script string) bool {
			return strings.Contains(w.Run("zuno", "debug", "permissions", flag, "-c", script).Stdout, "catastrophic_command")
		}
		if refused(proxied, script) || !refused(proxied, script+`rm -rf "$UNSET"/*`) || !refused("--sandbox-backend=native", script) {
			t.Errorf("a wrong verdict on %q", script)
		}
	})
}

// padded makes a script of exactly size bytes, whose pieces end within characters.
func padded(script string, size int) string {
	filling := size - len(script) - len("#\n")
	return "#" + strings.Repeat("x", filling%3) + strings.Repeat("世", filling/3) + "\n" + script
}

func TestALongScriptRunsAsAShortOneDoes(t *testing.T) {
	for _, shell := range []string{"/bin/sh", "/bin/bash", "/bin/zsh"} {
		for _, backend := range []string{"auto", "native"} {
			h.EachNamed(t, shell[5:]+" "+backend, func(t *testing.T, w *h.World) {
				w.Env["SHELL"] = shell
				api := w.Serve("--sandbox-backend", backend, "--permission-mode", "allow_all")
				for script, code := range map[string]int{
					`echo "$0 $# $* $LINENO"; cat; ls /proc/self/fd; env | wc -l; exit 7`: 7,
					"set -e; trap 'echo trapped' EXIT; false; echo reached":               1,
					"no-such-program": 127,
					"echo a; if":      -1, // shells differ
				} {
					short := api.Exec(h.Exec{Script: padded(script, 200), Stdin: "input\n"})
					long := api.Exec(h.Exec{Script: padded(script, limit), Stdin: "input\n"})
					if long.Status != 200 || long.Stdout != short.Stdout || long.ExitCode != short.ExitCode ||
						code >= 0 && long.ExitCode != code || (long.Stderr == "") != (short.Stderr == "") {
						t.Errorf("%q:\nshort: %.600s\nlong:  %.600s", script, short.Body, long.Body)
					}
				}
			})
		}
	}
}

func TestEachSurfaceTakesAScriptUpToTheLimit(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const script = "echo $((6*7))x"
		for name, run := range clients(w) {
			wantIn(t, name, run(padded(script, limit)), "42x")
			wantIn(t, name, run(padded(script, limit+1)), "the limit is 1048576")
		}
		prompt := w.Command("zuno")
		prompt.Stdin = strings.NewReader(script + " #" + strings.Repeat("x", limit-len(script)-2) + "\n")
		// The line is itself a variable of its shell's, so one this long also gets a warning about carrying state.
		if result := w.Start(prompt).Wait().WantCode(0); result.Stdout != "42x\n" {
			t.Errorf("the prompt: %s", result)
		}
	})
}

func TestAsTheShellZunoRunsBash(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		for _, shell := range []string{"zuno", h.BinDir() + "/zuno"} {
			w.Env["SHELL"] = shell
			w.Run("zuno", "-c", "[[ a ]] && echo ${BASH_VERSION:+bash}").Want(0, "bash\n")
		}
	})
}
