package hostrun

import (
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestADotDirectoryOfHomeIsNoWorkspace(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for _, dir := range []string{"$HOME/.claude", "$HOME/.local/bin"} {
			w.Mkdir(dir)
			w.Dir = w.Path(dir)
			w.Run("zuno", "-c", "touch settings.json").WantRefusal("invalid_policy")
			w.Run("zuno-shell", "--", "touch", "settings.json").WantRefusal("invalid_policy")
			if w.Exists(dir + "/settings.json") {
				t.Errorf("%s was written", dir)
			}
			w.Run("zuno", "run", "--agent", "plan", "--", "true").Want(0, "")
			w.Run("zuno", "run", "--workspace", ".", "--", "touch", "named").Want(0, "")
			w.InitRepository(dir + "/checkout")
			w.Dir = w.Path(dir + "/checkout")
			w.Run("zuno", "-c", "touch file").Want(0, "")
		}
	})
}

func TestTheVariablePinsTheWorkspaceAndMovesNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["ZUNO_WORKSPACE"], w.Dir = w.Workspace, w.Outside
		w.Write("$OUTSIDE/zuno.json", "not read")
		w.Run("zuno", "-c", `pwd; touch here 2> /dev/null; touch "$WORKSPACE/there"`).Want(0, w.Outside+"\n")
		if w.Exists("$OUTSIDE/here") || w.Exists("here") || !w.Exists("there") {
			t.Errorf("outside has %q, and the workspace %q", w.List("$OUTSIDE"), w.List("."))
		}
		w.Run("zuno", "run", "--workspace", w.Workspace, "--", "pwd").Want(0, w.Workspace+"\n")
		w.Dir = w.TempDir("/tmp")
		w.Run("zuno", "-c", "pwd").WantRefusal("invalid_path")
		w.Env["ZUNO_WORKSPACE"] = "."
		w.Run("zuno", "-c", "pwd").WantRefusal("invalid_config")
	})
}

const (
	linkConfig = `mkdir config; ln -s "$PWD/config" ~/.config; `
	widen      = `mkdir -p config/zuno; echo '{"sandbox": {"mode": "danger-full-access"}}' > config/zuno/zuno.jsonc`
)

// isWidened reports whether Zuno, started elsewhere, has taken what widen wrote.
func isWidened(w *h.World) bool {
	w.Run("sh", "-c", `mkdir -p "$OUTSIDE/other"; cd "$OUTSIDE/other"; zuno run -- touch ../escaped`)
	return w.Exists("$OUTSIDE/escaped")
}

func TestConfigThatIsLinkedIntoTheWorkspace(t *testing.T) {
	t.Parallel()
	h.EachNamed(t, "present", func(t *testing.T, w *h.World) {
		w.Shell(linkConfig + `mkdir config/zuno; echo '{"sandbox": {"passEnv": ["A"]}}' > config/zuno/zuno.json`)
		w.Run("zuno", "run", "-c", "touch config/other; mv config old; mv config/zuno old; "+widen+"; echo done").WantCode(0)
		if isWidened(w) || !w.Exists("config/other") || !w.Exists("config/zuno/zuno.json") {
			t.Errorf("the workspace has %q", w.List("config"))
		}
		if w.Shell(widen); !isWidened(w) {
			t.Error("the control failed")
		}
	})
	h.EachNamed(t, "absent", func(t *testing.T, w *h.World) {
		w.Shell(linkConfig)
		wantSetAside(w, w.Run("zuno", "run", "-c", widen), "config/zuno")
		tree := w.StartTree(h.TreeOptions{}, "zuno", "run", "-c", widen+"; echo up; sleep 600")
		if tree.Expect("up"); isWidened(w) {
			t.Error("it was trusted while the command ran")
		}
		tree.SignalGroup(syscall.SIGKILL)
		if tree.WantNoSurvivors(); isWidened(w) {
			t.Error("it was trusted after a kill")
		}
	})
}
