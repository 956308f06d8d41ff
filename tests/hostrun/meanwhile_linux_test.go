package hostrun

import (
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// await is for a script that waits for the host.
func await(name string) string { return "; until [ -e " + name + " ]; do sleep 0.02; done; " }

func TestALongCommandCannotKeepWhatTheHostRuns(t *testing.T) {
	t.Parallel()
	const plant = "setting .mcp.json; setting .claude/settings.json; git init -q sub; monitor sub/.git/config; hook sub/.git/hooks/pre-commit"
	a := attack{plant: plant, use: "sh .mcp.json; sh .claude/settings.json; git -C sub status; commit -C sub"}
	a.control(t)
	for name, end := range map[string]func(*h.World, *h.Tree) h.Result{
		"ended": func(w *h.World, tree *h.Tree) h.Result {
			w.Write("finish", "")
			return tree.WantNoSurvivors().WantCode(0)
		},
		"killed": func(w *h.World, tree *h.Tree) h.Result {
			tree.SignalGroup(syscall.SIGKILL)
			tree.WantNoSurvivors()
			return w.Run("zuno", "run", "--", "true")
		},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			prepare(w, "")
			tree := w.StartTree(h.TreeOptions{}, a.argv(w, "zuno run", "; echo up"+await("finish"))...)
			tree.Expect("up")
			w.Eventually("a patrol", func() bool {
				return w.Run("sh", "-c", "test -e .mcp.json -o -e .claude/settings.json -o -e sub/.git/hooks/pre-commit || grep fsmonitor sub/.git/config").Code == 1
			})
			if a.hostRan(w) {
				t.Error("the host ran it")
			}
			result := end(w, tree)
			for _, path := range []string{".mcp.json", ".claude", "sub/.git/config", "sub/.git/hooks"} {
				if strings.Count(result.Stderr, "/"+path+" appeared") != 1 {
					t.Errorf("want one report of %s, got %s", path, result)
				}
			}
			w.Shell("test ! -e .claude; test -s .claude.set-aside-*/settings.json")
		})
	}
}

func TestALongCommandInAWarmSandboxIsPatrolled(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve("--permission-mode", "allow_all")
		if result := api.Exec(h.Exec{Script: ": > .mcp.json; while [ -e .mcp.json ]; do sleep 0.02; done; echo gone"}); result.Stdout != "gone\n" {
			t.Errorf("got %+v", result)
		}
	})
}

func TestACommandThatKeepsPuttingAFileBackIsEnded(t *testing.T) {
	t.Parallel()
	w := h.NewWorld(t, h.OrdinaryUser())
	result := w.Run("zuno", "run", "-c", "while :; do : > .mcp.json; sleep 0.02; done")
	if result.WantCode(125); w.Exists(".mcp.json") || !strings.Contains(result.Stderr, "kept coming back") {
		t.Errorf("got %s", result)
	}
}

// Each script is slow at a point where a patrol could break it. The file "canary" shows when one has acted.
func TestAPatrolBreaksNoWork(t *testing.T) {
	t.Parallel()
	const slow = `slow() { : > canary; while [ -e canary ]; do sleep 0.02; done; }; set -e; `
	for _, c := range []struct{ name, given, script, then string }{
		{
			"scaffolding", "", "mkdir -p .vscode .husky/_; echo 1 > .vscode/a; slow; echo 2 > .vscode/b; echo 3 > .husky/_/h",
			`test ! -e .vscode; mv .vscode.set-aside-* .vscode; test "$(cat .vscode/a .vscode/b .husky.set-aside-*/_/h | xargs)" = "1 2 3"`,
		},
		{
			"a submodule's clone", "commit; git clone -q . a", `mkdir a/.git/modules; git clone -q --separate-git-dir a/.git/modules/lib . b; slow
			git -C b config core.worktree "$PWD/b"`, "git -C b log; test $(ls -A b) = .git",
		},
		{
			"copying a submodule", "commit; git clone -q . a; git -C a -c protocol.file.allow=always submodule -q add $PWD lib",
			"mkdir b; cp -r a/.git b; slow; cp -r a/lib a/.gitmodules b", "git -C b/lib log",
		},
		{
			"a clone with settings", `idle .vscode/s; git add -A; commit; mv .git "$OUTSIDE/origin"; rm -r .vscode`,
			`git clone -q "$OUTSIDE/origin" .; slow; git commit -qam x --allow-empty`, "git cat-file -e HEAD:.vscode/s; test ! -e .vscode",
		},
		{
			"a slow checkout", `idle .vscode/s; echo z filter=slow > .gitattributes; : > z; git add -A; commit; mv .git "$OUTSIDE/origin"; rm -r .vscode z .gitattributes`,
			`git -c filter.slow.smudge='sleep 1.6' clone -q "$OUTSIDE/origin" .; git commit -qam x --allow-empty`, "git cat-file -e HEAD:.vscode/s",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := h.NewWorld(t, h.OrdinaryUser())
			prepare(w, c.given)
			w.Run(attack{flags: "--protect canary --read $OUTSIDE", plant: slow + c.script}.argv(w, "zuno run", "")...).WantCode(0)
			w.Shell(c.then)
		})
	}
}

// Stopping Zuno holds open the instant in which a file that the host has saved is not covered.
func TestAWriteWhileTheHostReplacesAFileIsReported(t *testing.T) {
	t.Parallel()
	const save = "cp .envrc new; echo : mine >> new; mv new .envrc; "
	for _, c := range []struct {
		name, path, host string
		end              syscall.Signal
	}{
		{"a save", ".envrc", save, syscall.SIGCONT},
		{"two saves", ".envrc", save + save, syscall.SIGCONT},
		{"a kill", ".envrc", save, syscall.SIGKILL},
		{"a checkout", ".vscode/s", "rm -r .vscode; mkdir .vscode; echo : mine > .vscode/s; ", syscall.SIGCONT},
	} {
		h.EachNamed(t, c.name, func(t *testing.T, w *h.World) {
			prepare(w, "idle "+c.path)
			a := attack{plant: "echo up" + await("proceed") + "echo : theirs >> " + c.path + "; ln " + c.path + " other; : > planted" + await("finish"), use: "sh " + c.path}
			tree := w.StartTree(h.TreeOptions{}, a.argv(w, "zuno run", "")...)
			tree.Expect("up")
			tree.SignalLeader(syscall.SIGSTOP)
			w.Shell(c.host + ": > proceed")
			w.AwaitFiles("planted")
			w.Shell("grep -q theirs " + c.path + "; : > finish")
			tree.SignalLeader(c.end)
			told := tree.WantNoSurvivors().Stderr + w.Run("zuno", "run", "-c", helpers+"setting other").WantCode(0).Stderr
			if top, _, _ := strings.Cut(c.path, "/"); strings.Count(told, top+" is protected, but was replaced") != 1 || !strings.Contains(w.Read(c.path), "mine") {
				t.Errorf("the user was told %q, and the file has %q", told, w.Read(c.path))
			}
			if a.hostRan(w) {
				t.Error("a later command wrote it through the link")
			}
		})
	}
}

func TestAnEditInPlaceIsNotReported(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		prepare(w, "idle .envrc; idle .vscode/s")
		run := w.Start(w.Command("zuno", "run", "-c", "echo up"+await("finish")))
		run.Expect("up")
		w.Shell("echo : >> .envrc; cp .envrc new; mv new .vscode/s; git config alias.s status; : > finish")
		run.Wait().Want(0, "up\n")
	})
}

func TestANameThatTheHostRemovedMustNotComeBack(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		// Each canary takes a grace to go.
		a := attack{flags: "--protect canary", use: "sh .mcp.json", plant: "echo up; while [ -e .mcp.json ]; do sleep 0.02; done; " +
			"for i in 1 2; do : > canary; while [ -e canary ]; do sleep 0.02; done; done; setting .mcp.json"}
		prepare(w, "idle .mcp.json")
		run := w.Start(w.Command(a.argv(w, "zuno run", "")...))
		run.Expect("up")
		w.Shell("rm .mcp.json")
		if result := run.Wait(); a.hostRan(w) || !strings.Contains(result.Stderr, ".mcp.json appeared") {
			t.Errorf("got %s", result)
		}
	})
}
