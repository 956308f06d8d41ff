package prompt

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestAllowTakesTheLastHint(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("$HOME/data/out")
		terminal := open(w, "--read", w.Path("$HOME/data"))
		say(terminal, "export kept=$((6*7)); cd $HOME/data/out", "")
		for _, answer := range []string{"n", "y"} {
			say(terminal, "/explain touch $HOME/data/out/new", "--write")
			terminal.Enter("/allow")
			terminal.Expect("--write " + w.Path("$HOME/data/out"))
			terminal.Expect("[y/a/n] ")
			say(terminal, answer, "")
		}
		say(terminal, "echo $kept >new", "")
		if w.Read("$HOME/data/out/new") != "42\n" || w.Exists("$HOME/.config/zuno/zuno.json") {
			t.Errorf("the terminal shows:\n%s", terminal.Output())
		}
	})
}

func TestAllowSavesOnRequest(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("$OUTSIDE/saved")
		w.Mkdir("$OUTSIDE/once")
		first := piped(w, "cd $OUTSIDE\n/allow --write once\n/allow --save --write saved\ntouch once/a saved/a\n/status\n").WantCode(0)
		if _, status, _ := strings.Cut(first.Stdout, "permissions"); strings.Count(status, "/saved") != 1 {
			t.Errorf("/status should show the grant once: %s", first)
		}
		if result := piped(w, "touch $OUTSIDE/once/b $OUTSIDE/saved/b\n/allow\n"); result.Code == 0 || w.Exists("$OUTSIDE/once/b") || !w.Exists("$OUTSIDE/saved/b") {
			t.Errorf("wrong writes: %s", result)
		}
	})
}

func TestAllowKeepsTheSandboxForADomain(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		result := piped(w, "sleep 600 >/dev/null 2>&1 & pid=$!\n/allow --allow-domain b.invalid\n/status\nkill $pid\n", "--allow-domain", "a.invalid")
		if result.Code != 0 || result.Stderr != "" || !strings.Contains(result.Stdout, "a.invalid, b.invalid") {
			t.Errorf("the job did not last: %s", result)
		}
	})
}

func TestWhatAllowRefuses(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$HOME/.ssh/id_ed25519", "private")
		w.Write("$HOME/.npmrc", "//registry.example/:_authToken=private-token-value\n")
		w.Write("$OUTSIDE/etc/zuno/zuno.json", `{"sandbox": {"network": "deny"}}`)
		grants := []string{
			"--read ~", "--read /", "--read ~/.ssh", "--read ~/.ssh/id_ed25519", "--read ~/.npmrc", "--credentials standard", "--pass-env '*'",
			"--network allow", "--allow-domain a.invalid",
		}
		cmd := w.CommandOnHost(`mount --bind "$OUTSIDE/etc" /etc`, "zuno")
		cmd.Stdin = strings.NewReader("/allow " + strings.Join(grants, "\n/allow ") + "\n/allow --sandbox danger-full-access\ncat ~/.ssh/* ~/.npmrc\n")
		result := w.Start(cmd).Wait()
		if strings.Count(result.Stderr, "permission_denied") != len(grants) || strings.Contains(result.Stdout, "granted") || strings.Contains(result.Stdout, "private") {
			t.Errorf("something was granted: %s", result)
		}
	})
}

// The line may have been pasted from a command's output, with a host of its choice.
func TestAllowBindsNoSecret(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["MY_TOKEN"] = "a-long-private-value"
		result := piped(w, "/allow --save --secret MY_TOKEN@a.invalid\necho \"[$MY_TOKEN]\"\n")
		if !strings.Contains(result.Stderr, "permission_denied") || result.Stdout != "[]\n" {
			t.Errorf("the secret was bound: %s", result)
		}
	})
}

func TestAllowAsksBeforeItRestartsTheSandbox(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		terminal := open(w)
		say(terminal, "echo $((6*7)) >/tmp/note", "")
		for _, answer := range []string{"n", "y"} {
			terminal.Enter("/allow --write " + w.Path("$OUTSIDE/data"))
			terminal.Expect("restarts the sandbox")
			terminal.Expect("[y/a/n] ")
			say(terminal, answer, "")
			say(terminal, "cp /tmp/note kept-"+answer+"; touch $OUTSIDE/data/"+answer, "")
		}
		if w.Read("kept-n") != "42\n" || w.Exists("$OUTSIDE/data/n") || !w.Exists("$OUTSIDE/data/y") {
			t.Errorf("the terminal shows:\n%s", terminal.Output())
		}
	})
}

func TestALineGetsTheHintsOfAnyRun(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("$HOME/data/file", "the text\n")
		terminal := open(w)
		say(terminal, "cat ~/data/file", "--read "+w.Path("$HOME/data/file"))
		terminal.Enter("/allow")
		terminal.Expect("[y/a/n] ")
		say(terminal, "y", "granted")
		say(terminal, "cat ~/data/file", "the text")
	})
}
