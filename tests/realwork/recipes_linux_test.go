package realwork

import (
	"io"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// These tests follow the recipes in docs/guide.md, with stand-ins for servers and agents.

func TestRecipeMake(t *testing.T) {
	withTools(t, []string{"make"}, func(_ *testing.T, w *h.World) {
		w.Write("Makefile", "all:\n\t@echo $$ZUNO_SANDBOX_ACTIVE >built\nescape:\n\t@touch $$OUTSIDE/escaped\n")
		w.Run("make", "SHELL=zuno").Want(0, "")
		if w.Run("make", "SHELL=zuno", "escape").WantCode(2); w.Read("built") != "1\n" || w.Exists("$OUTSIDE/escaped") {
			w.T.Error("a line was not confined")
		}
		w.Run("make", "escape").Want(0, "")
	})
}

func TestRecipeMCPServer(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := registry(t, func(string) files { return files{"/": "answer"} })
		w.Dir, w.Env["EXAMPLE_TOKEN"], w.Env["OTHER_TOKEN"] = "/", "passed", h.Canary
		server, in, out := w.StartPiped("zuno", "run", "--sandbox", "read-only", "--allow-domain", api.Listener.Addr().String(), "--pass-env", "EXAMPLE_TOKEN",
			"--", "sh", "-c", `while read -r id; do echo "$id $EXAMPLE_TOKEN$OTHER_TOKEN $(curl -fsS --noproxy '' "$0")"; done`, api.URL)
		for _, id := range []string{"1", "2"} {
			_, err := io.WriteString(in, id+"\n")
			w.Must(err)
			want := id + " passed answer\n"
			got := make([]byte, len(want))
			if _, err := io.ReadFull(out, got); err != nil || string(got) != want {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		w.Must(in.Close())
		server.Wait().WantCode(0)
	})
}

func TestRecipeCodingAgent(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		provider := registry(t, func(string) files { return files{"/": "answer"} })
		w.Env["ANTHROPIC_API_KEY"], w.Env["CLAUDE_CONFIG_DIR"] = "key", w.Path("$HOME/.local/share/agent-sandbox")
		w.Mkdir("$CLAUDE_CONFIG_DIR")
		w.Run("zuno", "run", "--write", w.Env["CLAUDE_CONFIG_DIR"], "--allow-domain", strings.TrimPrefix(provider.URL, "http://"), "--pass-env", "ANTHROPIC_API_KEY",
			"--", "sh", "-ec", `curl -fsS "$0" >"$CLAUDE_CONFIG_DIR/$ANTHROPIC_API_KEY"; git status --short`, provider.URL).Want(0, "")
		if got := w.Read("$CLAUDE_CONFIG_DIR/key"); got != "answer" {
			t.Errorf("its state is %q", got)
		}
	})
}
