package hostrun

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// One command has a protected name just while another starts, and removes it before its own check.
func TestTwoCommandsTogetherCannotKeepWhatTheHostRuns(t *testing.T) {
	const repository = "git init -q r; git -C r config core.fsmonitor x"
	for name, c := range map[string]struct{ given, plant, remove, again, check string }{
		"a link":             {":", "ln -s e .vscode", "rm .vscode", ":", "! test -L .vscode"},
		"a link made again":  {":", "ln -s e .vscode", "mv .vscode x", "mv x .vscode", "! test -L .vscode"},
		"a link that is set": {"mkdir mine; ln -s mine .vscode", "ln -sfn e .vscode", "ln -sfn mine .vscode", ":", `test "$(readlink .vscode)" != e`},
		"a link among more than can be vouched for": {`touch $(seq 600); echo '{"sandbox": {"protectedPaths": ["[0-9]*"]}}' > zuno.json`, "ln -s e .vscode", "rm .vscode", ":", "! test -L .vscode"},

		"a directory":  {":", "mkdir .vscode", "rmdir .vscode", "mv e .vscode", "! test -e .vscode"},
		"a file":       {":", "touch .envrc", "rm .envrc", "mv e/tasks.json .envrc", "! test -e .envrc"},
		"a repository": {":", repository, "rm -r r", "mv e/r r", "! git -C r config core.fsmonitor"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell("mkdir e; echo x > e/tasks.json; (cd e; " + repository + "); " + c.given)
			if name == "a file" {
				w.Env["ZUNO_SANDBOX_CACHES"] = "none"
			}
			await := func(file string) string { return "; until [ -e " + file + " ]; do sleep 0.01; done; " }
			first := w.Start(w.Command("zuno", "run", "-c", c.plant+"; touch planted"+await("started")+c.remove))
			w.AwaitFiles("planted")
			second := w.Start(w.Command("zuno", "run", "-c", "touch started"+await("ended")+c.again))
			first.Wait()
			w.Write("ended", "")
			if result := second.Wait(); w.Run("sh", "-c", c.check).Code != 0 {
				t.Errorf("the workspace has %q after %s", w.List("."), result)
			} else if name == "a link" {
				result.WantWarning("was not put back")
			}
		})
	}
}

func TestWhatARunningSandboxFoundIsTrustedByTheNext(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("mkdir mine; ln -s mine .vscode; echo one > .envrc")
		const wait = "; until [ -e ended ]; do sleep 0.01; done"
		first := w.Start(w.Command("zuno", "run", "-c", "touch first"+wait))
		w.AwaitFiles("first")
		w.Shell("sed -i s/one/two/ .envrc")
		second := w.Start(w.Command("zuno", "run", "-c", "touch second"+wait+"; until [ -e last ]; do sleep 0.01; done; rm .vscode"))
		w.AwaitFiles("second")
		w.Shell("sed -i s/two/three/ .envrc; touch ended")
		first.Wait()
		w.Write("last", "")
		if result := second.Wait(); w.Shell("cat .envrc; readlink .vscode") != "three\nmine\n" {
			t.Errorf("the workspace has %q after %s", w.List("."), result)
		}
	})
}

func TestASandboxWithOtherFlagsRaisesNoDoubt(t *testing.T) {
	for name, c := range map[string]struct{ first, second, onHost, inside, check string }{
		"a lifted name":  {"--write .envrc", "", "sed -i s/one/two/ .envrc", ":", "grep two .envrc"},
		"another root":   {"", "--write ../root", ":", "rm ../root/.agents", "test -L ../root/.agents"},
		"a risky config": {"", "--allow-git-write", "git config core.fsmonitor x", ":", "! git config core.fsmonitor"},
		"the Git grant":  {"", "--allow-git-write", "git config user.name c", ":", "git config --local user.name"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.InitRepository(".")
			w.Shell("echo one > .envrc; mkdir -p ../root/mine; ln -s mine ../root/.agents")
			run := func(flags, name, then string) *h.Process {
				process := w.Start(w.Command("sh", "-c", "exec zuno run "+flags+" -c 'touch "+name+"; until [ -e "+name+".end ]; do sleep 0.01; done; "+then+"'"))
				w.AwaitFiles(name)
				return process
			}
			first, second := run(c.first, "first", ":"), run(c.second, "second", c.inside)
			w.Shell(c.onHost + "; touch second.end")
			result := second.Wait()
			w.Write("first.end", "")
			if first.Wait(); w.Run("sh", "-c", c.check).Code != 0 || strings.Contains(result.Stderr, "config is protected") {
				t.Errorf("the workspace has %q after %s", w.List("."), result)
			}
		})
	}
}
