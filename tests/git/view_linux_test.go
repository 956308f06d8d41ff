package git

import (
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

const (
	// withSecrets has a tracked file and directory to hide, and an untracked file. The host has edited one.
	withSecrets = `mkdir private; echo a > private/a; echo A=1 > .env; git add -A; git commit -qm secrets
		echo A=2 > .env; echo key > loose.key; echo two > tracked
`
	hideSecrets = "--hide private --hide .env --hide loose.key"
	// hostsView is the host's status, any marks in its index, and the hidden files.
	hostsView = "git status -s; git ls-files -v | grep -v ^H || true; cat private/a .env loose.key"
	untouched = "?? loose.key\na\nA=2\nkey"
)

func TestHiddenPathsAreNoChange(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		w.Shell(withSecrets)
		script := "git status -s; git diff --name-only; git diff HEAD --name-only; mkdir empty; cd empty; env -i /usr/bin/git diff --name-only; git log -1 --format=%s"
		result := w.Run(append(append([]string{"zuno", "run"}, strings.Fields(hideSecrets)...), "-ec", script)...)
		if result.WantCode(0).WantWarning("history"); result.Stdout != " M tracked\ntracked\ntracked\ntracked\nsecrets\n" {
			t.Errorf("got %s", result)
		}
	})
}

func TestHiddenPathsAreNeverRecorded(t *testing.T) {
	const committed, stashed = "git show --format= --name-status", "git stash show -u --name-status"
	for name, c := range map[string]struct{ given, script, record string }{
		"commit -a":    {"", "git commit -qam x", committed},
		"add":          {"", "git add -A; git add .; git add -u; git commit -qm x", committed},
		"a path":       {"", "git commit -qm x .", committed},
		"an alias":     {"git config alias.ci 'commit -a'; git config alias.sh '!git add -A'", "git sh; bash -lc 'git ci -qm x'", committed},
		"by force":     {"", "git add -f loose.key && exit 9; git commit -qam x", committed},
		"from nothing": {"", "git read-tree --empty; git add -A; git commit -qm x && exit 9; git restore --staged .env private; git commit -qm x", committed},
		"a hook":       {"printf '#!/bin/sh\ngit add -A' > .git/hooks/pre-commit; chmod +x .git/hooks/*", "git commit -qam x", committed},
		"a rebase":     {"", "git commit -qam x; git rebase -qf HEAD~ -x 'git diff --quiet && git init -q /tmp/r && cd /tmp/r && touch f && git add f && test -e .git/index'", committed},
		"sparse":       {"git sparse-checkout set private", "git commit -qam x; git switch -qc b; git commit -q --amend -am y", committed},
		"split":        {"git update-index --split-index --index-version 4", "git commit -qam x", committed},
		"stash":        {"", "git stash -q", stashed},
		"stash -u":     {"", "git stash -qu; git stash apply -q; git reset -q --hard; git checkout -q .; git clean -qfdx", stashed},
		"many calls":   {"", "for i in 1 2 3 4; do touch f$i; git add f$i & done; wait; git rm -qf f1 f2 f3 f4; git commit -qam x", committed},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell(identity + withSecrets + c.given)
			grantedWith(w, hideSecrets, c.script).WantCode(0)
			wantOutput(w, c.record, "M\ttracked")
			wantOutput(w, hostsView, " M .env\n"+untouched)
		})
	}
}

func TestAKillLeavesTheHostsIndexRight(t *testing.T) {
	h.EachNamed(t, "in a hook", func(t *testing.T, w *h.World) {
		w.Shell(identity + withSecrets)
		w.Write(".git/hooks/post-commit", "#!/bin/sh\ntrue"+pause)
		w.Shell("chmod +x .git/hooks/post-commit")
		process := startPaused(w, hideSecrets, "git commit -qam x")
		w.Eventually("the index to match the commit", func() bool { return w.Run("git", "diff", "--cached", "--quiet").Code == 0 })
		process.Signal(syscall.SIGKILL)
		process.Wait()
		wantOutput(w, hostsView+"; git add tracked", " M .env\n"+untouched)
	})
}

func TestACheckoutIsNeverHalfDone(t *testing.T) {
	const state = "git rev-parse HEAD; git status -s; git stash list; cat tracked"
	refused := []string{
		"git switch other", "git checkout other", "git checkout -b new other", "git switch theirs", "git checkout other -- .", "git restore -s other .",
		"git merge other", "git pull origin theirs", "git pull --rebase origin theirs", "git reset --hard other", "git reset --keep other",
		"git rebase other", "git cherry-pick other", "git stash pop", "git co other",
		"git diff main other | git apply", "git format-patch --stdout main..other | git am",
	}
	for name, c := range map[string]struct{ change, flags string }{
		"changed": {"echo b > .agents/a.md", ""},
		"removed": {"rm -r .agents", ""},
		"new":     {"echo {} > .mcp.json", ""},
		"hidden":  {"echo b > private/a", "--hide private"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := h.NewWorld(t, h.OrdinaryUser())
			w.Shell(identity + `git config alias.co checkout; mkdir .agents private; echo a > .agents/a.md; echo a > private/a; git add -A; git commit -qm base
				change() { echo two > tracked; ` + c.change + `; git add -A; }
				change; git stash -q; git switch -qc other; change; git commit -qm other
				` + withRemote + `git switch -qc harmless main; echo three > tracked; git commit -qam harmless; git switch -q main`)
			before := w.Shell(state)
			for _, script := range refused {
				if result := grantedWith(w, c.flags+" --read $OUTSIDE", script); result.Code == 0 || !strings.Contains(result.Stderr, "so it was not started") {
					t.Errorf("want a refusal, got %s", result)
				} else if strings.Contains(result.Stderr, "--write "+w.Path(".agents")) {
					t.Errorf("the hint names a flag that cannot help: %s", result)
				}
				wantOutput(w, state, before)
			}
			w.Shell("touch -d yesterday .agents/a.md private/a")
			grantedWith(w, c.flags, "git reset -q --hard harmless; git switch -q harmless; git revert --no-edit HEAD; git rebase -q main; git switch -q main; "+
				"git diff main harmless | git apply; grep -q one tracked; git checkout -q tracked; git merge -q harmless").WantCode(0)
			wantOutput(w, "git status -s; cat tracked", "one")
		})
	}
}

func TestTheHostsEditOfAProtectedFile(t *testing.T) {
	h.EachNamed(t, "vscode", func(t *testing.T, w *h.World) {
		w.Shell(identity + `mkdir .vscode; echo a > .vscode/a; git add -A; git commit -qm base; echo b > .vscode/a; echo two > tracked; echo c > .vscode/c`)
		for _, script := range []string{"git stash", "git reset --hard", "git checkout .", "git rm -rf .", "git rebase --autostash -f HEAD"} {
			granted(w, script).WantCode(126)
		}
		granted(w, "git clean -fd; git stash -q -- tracked; git stash pop -q").Want(0, "")
		wantOutput(w, "git status -s", " M .vscode/a\n M tracked\n?? .vscode/c")
		grantedWith(w, "--write .vscode", "git stash -qu").Want(0, "")
		wantOutput(w, "git status -s", "")
	})
}

func TestAFirstPullIsNotHalfDone(t *testing.T) {
	h.EachNamed(t, "pull", func(t *testing.T, w *h.World) {
		w.Shell("echo {} > .mcp.json;" + identity + withRemote + "rm -rf .git .mcp.json tracked; git init -q")
		grantedWith(w, "--read $OUTSIDE", "git pull $OUTSIDE/remote.git theirs").WantCode(126)
		wantOutput(w, "ls -A", ".git")
	})
}

func TestAWarmSandboxLearnsOfANewHiddenFile(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell(identity)
		api := w.Serve("--hide", "*.pem", "--permission-mode", "allow_all")
		api.Exec(h.Exec{Script: "echo alive > /tmp/state"})
		w.Shell("echo key > a.pem; git add -A; git commit -qm key")
		if result := api.Exec(h.Exec{Script: "git status -s; cat a.pem /tmp/state"}); result.Stdout != "alive\n" {
			t.Errorf("got %+v", result)
		}
	})
}
