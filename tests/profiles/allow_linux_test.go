package profiles

import (
	"fmt"
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func allow(w *h.World, args ...string) h.Result {
	w.T.Helper()
	return w.Run(append([]string{"zuno", "allow"}, args...)...)
}

func TestAGrantLastsInOneWorkspace(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		odd := w.Path("$HOME/a.b \"c\"\\\n")
		w.InitRepository(odd)
		w.Mkdir(odd + "/sub")
		w.Dir = odd + "/sub"
		touch := []string{"zuno", "run", "--", "touch", w.Path("$OUTSIDE/file")}
		w.Run(touch...).WantCode(1)
		allow(w, "--write", "../../../outside", "--network", "loopback").WantCode(0)
		allow(w, "--write", w.Outside).WantCode(0)
		allow(w, "--list").Want(0, "--write "+w.Outside+"\n--network loopback\n")
		w.Dir = odd
		w.Run(touch...).WantCode(0)
		w.Dir = w.Workspace
		w.Run(touch...).WantCode(1)
		allow(w, "--list").Want(0, "")
		allow(w, "--secret", "MISSPELT@a.invalid").WantCode(0).WantWarning("MISSPELT is not set")
		allow(w, "--reset", "--workspace", odd).WantCode(0)
		w.Dir = odd
		w.Run(touch...).WantCode(1)
	})
}

func TestWhatWouldStopEveryRunIsNotSaved(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const text = `{"sandbox": {"network": "allow"}}`
		w.Write(global, text)
		w.Must(os.Symlink(w.Outside, w.Path("planted")))
		for flags, code := range map[string]string{
			"--read=missing": "invalid_path", "--write=planted": "invalid_path", "--write=" + w.Home: "invalid_policy",
			"--allow-domain=https://a.invalid/": "invalid_config", "--allow-domain=a.invalid": "invalid_config",
			"--network=deny": "usage_error", "--list --reset": "usage_error", "--yes": "usage_error", "": "usage_error",
		} {
			allow(w, strings.Fields(flags)...).WantRefusal(code)
		}
		w.Run("zuno", "run", "--", "zuno", "allow", "--write", w.Outside).WantCode(125)
		if w.Read(global) != text {
			t.Errorf("the file is now %s", w.Read(global))
		}
	})
}

func TestALinkedCommentedConfigStaysIntact(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const target = "$HOME/dotfiles/zuno.jsonc"
		text := strings.ReplaceAll("\ufeff"+`// mine
{
  "sandbox": {"network": "deny"}, /* why */
  "workspaces": {
    "`+w.Workspace+`/": {
      "sandbox": {
        "hiddenPaths": ["*.pem"], // keep
      },
    },
  },
}
`, "\n", "\r\n")
		w.Write(target, text)
		w.Mkdir("$XDG_CONFIG_HOME/zuno")
		w.Must(os.Chmod(w.Path(target), 0o640))
		w.Must(os.Symlink(w.Path(target), w.Path(global)))

		var running []*h.Process
		for i := range 8 {
			running = append(running, w.Start(w.Command("zuno", "allow", "--allow-domain", fmt.Sprintf("h%d.invalid", i))))
		}
		for _, process := range running {
			process.Wait().WantCode(0)
		}
		if domains := settingOf(w, "sandbox.allowedDomains").Value.([]any); len(domains) != len(running) {
			t.Errorf("the domains are %v", domains)
		}
		w.Run("zuno", "run", "--", "true").Want(0, "")
		allow(w, "--reset").WantCode(0)
		if got := w.Read(target); got != text {
			t.Errorf("after a reset the file is %q, want %q", got, text)
		}
		if got := w.Shell(`test -L "` + global + `"; stat -Lc %a "` + global + `"; ls -A ~/dotfiles`); got != "640\nzuno.jsonc\n" {
			t.Errorf("the mode and the directory are %q", got)
		}
	})
}

func TestLastShowsAndAsks(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("$HOME/library/notes", "shared\n")
		refused := []string{"zuno", "run", "--explain", "--allow-domain", "first.invalid", "-c", "curl -s http://wanted.invalid; cat ~/library/notes"}
		w.Run(refused...).WantCode(1)
		w.Run("zuno", "run", "--", "true").WantCode(0)
		allow(w, "--last", "--yes").WantCode(1)

		w.Run(refused...).WantCode(1)
		allow(w, "--last", "--yes", "--workspace", w.Outside).WantCode(1)
		allow(w, "--last").WantCode(126)
		for _, answer := range []struct {
			line string
			code int
		}{{"", 1}, {"y", 0}} {
			allow(w, "--list").Want(0, "")
			terminal := w.StartOnTerminal(w.Command("zuno", "allow", "--last"))
			terminal.Expect("--allow-domain wanted.invalid:80")
			terminal.Expect("[y/N] ")
			terminal.Type(answer.line + "\n")
			terminal.Wait().WantCode(answer.code)
		}
		allow(w, "--list").Want(0, "--allow-domain wanted.invalid:80\n--read "+w.Path("$HOME/library/notes")+"\n")
		w.Run("zuno", "run", "-c", "cat ~/library/notes").Want(0, "shared\n")
	})
}

func TestLastOffersNoCredentialAndNoHome(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for _, path := range []string{".ssh/id_rsa", ".config/unknown/token", ".bashrc", "keys/server.pem", "bin/tool", "other/.env"} {
			w.Write("$HOME/"+path, "x\n")
		}
		w.Write("$HOME/notes", "ghp_"+strings.Repeat("a1B2c3", 6)+"\n")
		w.Write(".vscode/tasks.json", "{}")
		w.Env["PATH"] += ":" + w.Path("$HOME/bin")
		for _, script := range []string{
			"cat ~/.ssh/id_rsa", "cat ~/.config/unknown/token", "ls ~/keys", "cat ~/notes", "cat ~/other/.env",
			"touch ~/bin/new", "touch .vscode/tasks.json", "touch .git/new",
		} {
			run := w.Run("zuno", "run", "--explain", "-c", script)
			if result := allow(w, "--last", "--yes"); result.Code != 1 || !strings.Contains(result.Stderr, "not offered: --") {
				t.Errorf("after %s\ncame %s", run, result)
			}
		}
		w.Run("zuno", "run", "--explain", "-c", `ls ~/.. ~/.config; for dir in ~ ~/.. /etc; do echo "touch: cannot touch '$dir/new': Read-only file system" >&2; done; false`)
		allow(w, "--last", "--yes").WantCode(1)
		allow(w, "--list").Want(0, "")
	})
}

func TestADraftLosesASavedWriteGrant(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		allow(w, "--write", w.Outside).WantCode(0)
		const script = `touch new && ! touch "$OUTSIDE/file" 2>/dev/null`
		w.Run("zuno", "run", "--draft", "one", "-c", script).WantCode(0).WantWarning("has no effect in a draft")
		prompt := w.Command("zuno", "--draft", "one") // which reloads its settings
		prompt.Stdin = strings.NewReader(script + "\n")
		w.Start(prompt).Wait().WantCode(0).WantWarning("has no effect in a draft")
		if w.Exists("new") || w.Exists("$OUTSIDE/file") {
			t.Error("a real file was written")
		}
		w.Run("zuno", "run", "--draft", "one", "--write", w.Outside, "--", "true").WantRefusal("unsupported_policy")
	})
}
