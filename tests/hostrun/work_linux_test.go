package hostrun

import (
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestOrdinaryWorkStays(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, given, flags, script, then string }{
		{"init at the top", "rm -r .git", "", "git init -q; git config user.name N; git remote add o https://example.invalid/r", "git config remote.o.url"},
		{"init and clone below", "commit", "", "git init -q a; git init -q --bare b; git clone -q . c; git -C c worktree add -q ../d", "git -C a status; git -C b log --all; git -C c pull; git -C d log"},
		{"work in a nested repository", "git init -q a", "", "touch a/f; git -C a add f; commit -C a", "git -C a log"},
		{"an earlier clone", "commit; git clone -q . a", "", "git -C a remote add up https://example.invalid/r; mv a b", "git -C b config remote.up.url"},
		{
			"removing a clone", "commit; git clone -q . a; git -C a -c protocol.file.allow=always submodule -q add $PWD lib; git -C a worktree add -q ../b",
			"", "rm -rf a b", "test ! -e a",
		},
		{"a gitlink with hooks of its own", "git init -q a/b; commit -C a/b; idle a/b/.git/hooks/pre-push; git add a/b 2> /dev/null", grant, "touch f; git add f", "test -e a/b/.git/hooks/pre-push"},
		{"names like Git's", "", "", "mkdir -p a/hooks a/refs; touch a/HEAD a/config a/hooks/x; chmod 500 a", "test -e a/config; test ! -w a || [ $(id -u) = 0 ]; chmod 700 a"},
		{"settings deeper down", "", "", "setting a/.vscode/s; setting .github/workflows/x", "test -e a/.vscode/s"},
		{"a worktree among settings", "commit; git worktree add -q .claude/worktrees/x", "", "touch .claude/worktrees/x/f; ! touch .claude/f 2> /dev/null", "test -e .claude/worktrees/x/f"},
		{"that worktree as the workspace", "commit; git worktree add -q .claude/worktrees/x", grant + " --workspace .claude/worktrees/x", "touch f; git add f; commit", "git cat-file -e x:f"},
		{"a new worktree among settings", "commit", grant, "git worktree add -q .claude/worktrees/x", "git -C .claude/worktrees/x log"},
		{"a new worktree with tracked hooks", "idle h/pre-commit; git add h; commit; git config core.hooksPath h", grant, "git worktree add -q x", "test -e x/h/pre-commit"},
		{"lifted settings", "idle .vscode/s; idle .mcp.json", "--write .vscode --write .mcp.json", "setting .vscode/s; setting .mcp.json", "grep -q payload .vscode/s; grep -q payload .mcp.json"},
		{"lifted absent settings", "", "--write .vscode --write .mcp.json", "setting .vscode/s; setting .mcp.json", "grep -q payload .vscode/s; grep -q payload .mcp.json"},
		{"lifted hooks", "mkdir h; git config core.hooksPath h", grant + " --write h", "hook h/pre-commit", "test -e h/pre-commit"},
	} {
		h.EachNamed(t, c.name, func(_ *testing.T, w *h.World) {
			prepare(w, c.given)
			w.Run(attack{flags: c.flags, plant: "set -e; " + c.script}.argv(w, "zuno run", "")...).Want(0, "")
			w.Shell(c.then)
		})
	}
}

func TestProtectingSettingsCoversTheirWorktrees(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Mkdir(".claude/worktrees/x")
		for _, flag := range []string{"--protect", "--hide"} {
			w.Run("zuno", "run", flag, ".claude", "--", "touch", ".claude/worktrees/x/f").WantCode(1)
		}
	})
}

func TestTheHintNamesWhatToLift(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir(".vscode")
		if result := w.Run("zuno", "run", "--explain", "--", "touch", ".vscode/s"); !strings.Contains(result.Stderr, "--write "+w.Path(".vscode")) {
			t.Errorf("got %s", result)
		}
	})
}

func TestTheHarmlessPartOfAConfigStays(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		prepare(w, "commit")
		wantSetAside(w, w.Run("zuno", "run", "-c", "git clone -q . c; git -C c config core.pager x"), "c/.git/config")
		if config := w.Shell("git -C c config --local --list"); strings.Contains(config, "pager") || !strings.Contains(config, "remote.origin.url") {
			t.Errorf("the config has %q", config)
		}
	})
}

// The script does what husky's installer does.
func TestInstallingHooksIsReported(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		a := attack{flags: grant, plant: "git config core.hooksPath .husky/_; hook .husky/_/pre-commit", use: "commit"}
		prepare(w, "")
		if result := w.Run(a.argv(w, "zuno run", "")...); a.hostRan(w) || !strings.Contains(result.Stderr, "/.husky appeared") {
			w.T.Errorf("it ran, or was not reported: %s", result)
		}
	})
}

// Husky's installer, which `npm install` runs, ends well if it cannot set the path, and badly if it cannot write.
func TestInstallingHooksAgainFailsNoInstall(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		prepare(w, "idle .husky/pre-commit")
		result := w.Run("zuno", "run", grant, "-ec", "if git config core.hooksPath .husky/_; then mkdir .husky/_; fi").WantCode(0)
		if !strings.Contains(result.Stderr, "no hooks are installed") {
			t.Errorf("got %s", result)
		}
	})
}

func TestAMissingProgramOfZunosIsSetAside(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Shell("mkdir bin; cd " + h.BinDir() + `; cp zuno zuno-shell zuno-guard "$WORKSPACE/bin"`)
		wantSetAside(w, w.Run(w.Path("bin/zuno"), "run", "--", "touch", "bin/zuno-probe"), "zuno-probe")
	})
}

func TestTheHostsGitIsLeftAloneDuringAGrant(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		prepare(w, `mkdir a b; touch a/f b/f; git add .; commit; git clone -q . "$OUTSIDE/lib"`)
		run := w.Start(w.Command("zuno", "run", grant, "-c", "echo up; until [ -e proceed ]; do sleep 0.01; done"))
		run.Expect("up")
		w.Shell(`git -c protocol.file.allow=always submodule -q add "$OUTSIDE/lib" lib; git sparse-checkout set a; : > proceed`)
		run.Wait().Want(0, "up\n")
		if got := w.Shell("git sparse-checkout list; git -C lib config remote.origin.url"); got != w.Expand("a\n$OUTSIDE/lib\n") {
			t.Errorf("got %q", got)
		}
	})
}

// Stopping Zuno holds open the instant in which a file that the host has saved is not covered.
func TestWhatIsWrittenWhileTheHostSavesAConfigDoesNotStay(t *testing.T) {
	for name, end := range map[string]syscall.Signal{"continued": syscall.SIGCONT, "killed": syscall.SIGKILL} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			a := attack{flags: grant, use: "git status", plant: "echo up; until [ -e proceed ]; do sleep 0.01; done; monitor .git/config; : > planted"}
			prepare(w, "git config alias.s status; chmod 600 .git/config")
			tree := w.StartTree(h.TreeOptions{}, a.argv(w, "zuno run", "; until [ -e finish ]; do sleep 0.01; done")...)
			tree.Expect("up")
			tree.SignalLeader(syscall.SIGSTOP)
			w.Shell("git config pull.ff only; : > proceed")
			w.AwaitFiles("planted")
			w.Shell(`grep -q fsmonitor .git/config; : > finish`)
			tree.SignalLeader(end)
			if result := tree.WantNoSurvivors(); end == syscall.SIGCONT {
				wantSetAside(w, result, ".git/config")
			}
			if got := w.Shell("git config alias.s; git config pull.ff; stat -c %a .git/config"); a.hostRan(w) || got != "status\nonly\n600\n" {
				t.Errorf("the host ran it, or lost its own settings: %q", got)
			}
		})
	}
}

func TestAWarmSandboxLeavesTheHostsNewHookAlone(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		prepare(w, "git init -q sub; sleep 0.05")
		api := w.Serve("--permission-mode", "allow_all")
		for _, change := range []string{"", "idle sub/.git/hooks/pre-push", "git -C sub config alias.s status"} {
			w.Shell(helpers + change)
			api.Exec(h.Exec{Script: "true"})
		}
		w.Shell("test -e sub/.git/hooks/pre-push; git -C sub s")
	})
}

func TestARemoteInThePrivateHomeIsNotKept(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		a := attack{
			given: "commit; " + findStore, flags: grant, use: "git push origin HEAD",
			plant: "git init -q --bare ~/.r; hook ~/.r/hooks/pre-receive; git remote add origin $(cat store)/.r",
		}
		a.control(t)
		prepare(w, a.given)
		if result := w.Run(a.argv(w, "zuno run", "")...); a.hostRan(w) || !strings.Contains(result.Stderr, "remote.origin.url") {
			t.Errorf("it ran, or was not reported: %s", result)
		}
	})
}

func TestAWarmSandboxStillTripsAfterAChangeThatDidNotMatter(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		prepare(w, "sleep 0.05")
		api := w.Serve("--permission-mode", "allow_all")
		for _, script := range []string{"touch notes; sleep 0.05", "true", "touch .mcp.json"} {
			api.Exec(h.Exec{Script: script})
		}
		w.Shell("test -e notes && test ! -e .mcp.json && ls -A | grep -q mcp.json")
	})
}
