package drafts

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

func TestRestrictionsHoldOnTopOfADraft(t *testing.T) {
	for name, program := range map[string]string{"zuno": "zuno run", "zuno-shell": "zuno-shell", "no Landlock": "testaid without landlock zuno run"} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			w.Dir = w.Workspace + `/a,b:c\d/` + strings.Repeat("long", 60)
			w.Mkdir(w.Dir)
			w.Shell(`git init -q; mkdir -p sub/deep gone .claude/worktrees/x node_modules; echo s >sub/deep/secret; echo s >gone/secret; echo s >retyped
				echo API_TOKEN=abcdef0123456789abcdef >.env; echo old >node_modules/linked; ln node_modules/linked "$OUTSIDE/linked"`)
			before := snapshot(w, w.Workspace)
			run := func(flags, script string) string {
				return w.Run(append(strings.Fields(program+" --draft d "+flags), "--", "sh", "-c", script)...).Stdout
			}
			same(w, "the first run", run("--hide sub/deep/secret", `cat sub/deep/secret; grep -c abcdef .env
				mv sub s || echo pinned; touch .git/x || echo protected; mv gone g && echo moved; rm retyped; mkdir retyped own .vscode
				touch retyped/x .claude/worktrees/x/new own/made; echo s >own/secret; echo new >node_modules/linked`), "0\npinned\nprotected\nmoved\n")
			same(w, "the second run", run("--hide gone/secret --hide retyped --hide own/secret --protect own/made",
				`cat own/secret; ls retyped .claude/worktrees/x; ls -d .vscode gone; echo >own/made || echo protected; mv own o || echo pinned`),
				".claude/worktrees/x:\nnew\n\nretyped:\n.vscode\nprotected\npinned\n")
			same(w, "read-only", run("--sandbox read-only", "cat g/secret; touch x || echo refused"), "s\nrefused\n")
			same(w, "the workspace", snapshot(w, w.Workspace), before)
			same(w, "the hard link", w.Shell(`stat -c %h node_modules/linked; cat "$OUTSIDE/linked"`), "2\nold\n")
		})
	}
}

func TestAGlobHidesWhatOnlyTheDraftHas(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, "mkdir keys; echo s >keys/x.pem")
		same(w, "the file", in(w, "cat keys/x.pem", "--hide", "*.pem"), "")
		same(w, "the file, from above", in(w, "cat keys/x.pem", "--hide", "../**/*.pem"), "")
	})
}

func TestNothingFallsBackToTheRealFiles(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.InitRepository(w.Workspace)
		for _, command := range []string{
			"zuno run --allow-git-write", "zuno run --write " + w.Outside, "zuno run --write missing", "zuno run --sandbox danger-full-access",
			"zuno run --sandbox-backend native", "testaid without setns zuno run --sandbox-on-unavailable run-unconfined",
		} {
			w.Run(append(strings.Fields(command), "--draft", "d", "--", "touch", "real")...).WantRefusal("unsupported_policy")
		}
		w.Run("zuno", "run", "--draft", "", "--", "touch", "real").WantRefusal("usage_error")
		same(w, "the workspace", snapshot(w, w.Workspace), "")
		draft(w, "list").Want(0, "")
	})
}

func TestAnOverlayThatCannotBeMountedNamesTheCause(t *testing.T) {
	harness.NeedRoot(t)
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Mkdir("sub")
		w.Env["ZUNO_STATE_DIR"] = w.Outside + "/state"
		for setUp, cause := range map[string]string{`mount -t tmpfs none "$WORKSPACE/sub"`: w.Workspace + "/sub", `mount -t ramfs -o mode=777 none "$OUTSIDE"`: "ZUNO_STATE_DIR"} {
			result := w.Start(w.CommandOnHost(setUp, "zuno", "run", "--draft", "d", "--", "touch", "real")).Wait()
			result.WantRefusal("unsupported_policy")
			has(w, result.Stderr, cause)
		}
		same(w, "the workspace", w.Shell("ls"), "sub\n")
	})
}

func TestDirectoriesCanBeRenamed(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.InitRepository(w.Workspace)
		w.Shell("mkdir -p a/b/sealed src; echo x >a/b/sealed/f; chmod 555 a/b/sealed; chmod 750 a; echo x >src/f; git add src")
		same(w, "the result", in(w, `perl -e 'rename "a", "z" or die $!'; stat -c %a z z/b/sealed; cat z/b/sealed/f
			cp .git/index /tmp/index; export GIT_INDEX_FILE=/tmp/index; git mv src lib; git ls-files; ls -A`), "750\n555\nx\nlib/f\n.git\nlib\nz\n")
		has(w, w.Run("zuno", "run", "--draft", "d", "--", "git", "mv", "z", "y").WantCode(128).Stderr, "use plain mv", "zuno draft apply")
		has(w, in(w, "git status --short"), "D src/f", "?? lib/")
		draft(w, "apply").WantCode(0)
		same(w, "applied", w.Shell("ls; stat -c %a z/b/sealed"), "lib\nz\n555\n")
	})
}

func TestAServersFilesAndRebuildsStayInTheDraft(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Shell("echo old >f; echo old >removed")
		before, api := snapshot(w, w.Workspace), w.Serve("--draft", "d")
		file := func(method, path, body string) harness.Answer {
			return api.Do(api.Request(method, "/v1/files/"+path, body))
		}
		file(http.MethodPut, "new/f", "put\n")
		same(w, "a command", api.Exec(harness.Exec{Script: "cat f; ln -s new/f ../link; rm ../removed; echo more >>f", Workdir: "new"}).Stdout, "put\n")
		same(w, "a read", file(http.MethodGet, "link", "").Body, "put\nmore\n")
		same(w, "a removed file", fmt.Sprint(file(http.MethodGet, "removed", "").Status), "404")
		same(w, "another agent", api.Exec(harness.Exec{Script: "cat link", Agent: "plan"}).Stdout, "put\nmore\n")
		file(http.MethodPut, "f", "put\n")
		same(w, "the workspace", snapshot(w, w.Workspace), before)
		api.Exec(harness.Exec{Script: "touch /tmp/mark"})
		w.Mkdir(".vscode")
		same(w, "a new setting", api.Exec(harness.Exec{Script: "touch .vscode/x || echo protected"}).Stdout, "protected\n")
		w.Shell("rmdir .vscode")
		same(w, "after a rebuild", api.Exec(harness.Exec{Script: "cat f; ls /tmp/mark"}).Stdout, "put\n")
		api.Stop()
		w.Shell("echo host >f")
		has(w, draft(w, "apply").WantCode(1).Stderr, "conflict: f ")
	})
}

func TestThePromptShowsAndAppliesItsDraft(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		has(w, w.Shell(`printf '%s\n' 'echo one >f' /diff /apply 'echo two >>f' '/diff --stat' | zuno --draft d 2>&1`), "+one", "applied 1 change", "+1 -0")
		same(w, "the real file", w.Read("f"), "one\n")
	})
}

func TestAnApplyOfNothingKeepsThePromptsSandbox(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		shown := w.Shell(`printf '%s\n' 'echo kept >/tmp/t' /apply 'touch .envrc' /apply 'touch f' '/apply g' 'cat /tmp/t' /apply 'test -e /tmp/t || echo lost' | zuno --draft d 2>&1`)
		has(w, shown, "applied 0 changes", "left in the draft", "has no change at", "kept\n", "applied 1 change", "lost\n")
		same(w, "the number of warnings", strconv.Itoa(strings.Count(shown, "has left its last sandbox")), "1")
	})
}

func TestEightDraftsBuildAtOnce(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Write("Makefile", "out: in\n\tcat in >out; echo $(N) >>out\n")
		w.Write("in", "source\n")
		var builds []*harness.Process
		for i := range 8 {
			builds = append(builds, w.Start(w.Command("zuno", "run", "--draft", fmt.Sprint("d", i), "-c", fmt.Sprintf("make -s N=%d; sleep 0.2; cat out", i))))
		}
		for i, build := range builds {
			build.Wait().Want(0, fmt.Sprintf("source\n%d\n", i))
		}
		same(w, "the workspace", w.Shell("ls"), "Makefile\nin\n")
	})
}
