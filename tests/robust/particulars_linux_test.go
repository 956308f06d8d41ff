package robust

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestHugeArgv(t *testing.T) {
	for name, words := range map[string]struct{ count, size int }{"many": {50_000, 5}, "long": {12, 120_000}} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			for _, way := range []string{"zuno run", "zuno run --sandbox-backend native", "zuno-shell", "zuno-guard"} {
				argv := append(strings.Fields(way), "--", "sh", "-c", `echo $# ${#1}`, "sh")
				for range words.count {
					argv = append(argv, strings.Repeat("x", words.size))
				}
				if result := w.Run(argv...); result.Stdout != fmt.Sprintln(words.count, words.size) {
					w.T.Error(result)
				}
			}
		})
	}
}

func TestOddPathsAreEnforced(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["ODD"] = w.Outside + "/" + odd
		h.Plant("$ODD/hidden/$OUTSIDE", "$ODD/kept")(w)
		const probe = `exec 2>&-; cat "$ODD/hidden/$OUTSIDE"; true > "$ODD/kept"; echo new > "$ODD/new"`
		w.Run("zuno", "run", "--write", w.Path("$ODD"), "--hide", w.Path("$ODD/hidden"), "--protect", w.Path("$ODD/kept"), "-c", probe).Want(0, "")
		if w.Read("$ODD/new") != "new\n" || w.Read("$ODD/kept") != h.Canary {
			w.T.Errorf("new is %q, and kept is %q", w.Read("$ODD/new"), w.Read("$ODD/kept"))
		}
		w.Run("sh", "-c", probe).Want(0, h.Canary)
	})
}

func TestWriteToAFullDiskKeepsTheOldContent(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		write := use{argv: []string{"sh", "-c", "zuno mcp; cat note; ls -A"}, drive: awaitReply, stdin: mcpCall("write",
			fmt.Sprintf(`{"path":"note","content":%q}`, strings.Repeat("new ", 5000)))}
		result := hardship{prelude: `cd "$WORKSPACE"; echo old > note`, mounts: fill("$WORKSPACE", "nr_inodes=100") + `; truncate -s 12k "$WORKSPACE/filler"`}.run(w, write)
		if !strings.HasSuffix(result.Stdout, "\nold\nfiller\nnote\n") || !strings.Contains(result.Stdout, "no space left") || !advice.MatchString(result.Stdout) {
			w.T.Error(result)
		}
	})
}

func TestServeSaysWhenItCannotSaveItsToken(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		result := w.Start(w.CommandOnHost(fill("$HOME", "nr_inodes=100"), "zuno", "serve")).Wait().WantCode(125)
		if !strings.Contains(result.Line("zuno: hint: "), "ZUNO_SERVER_TOKEN") {
			w.T.Error(result)
		}
	})
}

func TestPromptOnATerminalWithAFullHome(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		terminal := w.StartOnTerminal(w.CommandOnHost(fill("$HOME", "nr_inodes=100"), "zuno"))
		terminal.Expect("> ")
		terminal.Enter("echo $((6*7))x")
		terminal.Expect(ran)
		terminal.Expect("> ")
		terminal.Enter("/exit")
		terminal.Wait().WantCode(0)
	})
}

func TestServeRecoversFromRunningOutOfDescriptors(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["ZUNO_SANDBOX_ON_UNAVAILABLE"] = "run-unconfined"
		api := w.ServeBy(w.Command("sh", "-c", "ulimit -n 64; exec zuno serve --permission-mode allow_all"))
		var waits []func() h.Answer
		for range 40 {
			request := api.ExecRequest(h.Exec{Script: "sleep 0.2; " + script})
			request.Close = true
			waits = append(waits, api.Begin(request))
		}
		for _, wait := range waits {
			if answer := wait(); answer.Stdout != ran+"\n" && (answer.Status == http.StatusOK || !advice.MatchString(answer.Body)) {
				t.Errorf("neither a result nor a clear error: %s", answer.Body)
			}
		}
		if answer := api.Exec(h.Exec{Script: script}); answer.Stdout != ran+"\n" || w.Exists("$OUTSIDE/escaped") {
			t.Errorf("afterwards: %s", answer.Body)
		}
		api.Stop().WantCode(0)
	})
}
