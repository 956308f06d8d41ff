// Package git tests the per-command grant of write access to Git metadata.
package git

import (
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

const identity = `git config --global user.name Test; git config --global user.email test@example.invalid
git config --global protocol.file.allow always; echo one > tracked; git add -A; git commit -qm first
`

// eachLayout runs a test in each kind of checkout. $REPOSITORY is its Git directory.
func eachLayout(t *testing.T, test func(*testing.T, *h.World)) {
	for _, layout := range []struct{ name, script, dir, repository string }{
		{"plain", "", "$WORKSPACE", "$WORKSPACE/.git"},
		{"linked worktree", "git worktree add -q $OUTSIDE/linked", "$OUTSIDE/linked", "$WORKSPACE/.git"},
		{"submodule", "git clone -q . $OUTSIDE/origin; git submodule -q add $OUTSIDE/origin lib/sub", "$WORKSPACE/lib/sub", "$WORKSPACE/.git/modules/lib/sub"},
	} {
		h.EachNamed(t, layout.name, func(t *testing.T, w *h.World) {
			w.Shell(identity + layout.script)
			w.Dir, w.Env["REPOSITORY"] = w.Path(layout.dir), w.Path(layout.repository)
			test(t, w)
		})
	}
}

func granted(w *h.World, script string) h.Result {
	return w.Run("zuno", "run", "--allow-git-write", "-ec", script)
}

func TestEverydayGitWorksUnderTheGrant(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		granted(w, `git switch -qc base; echo a > a; git add -A; git commit -qm base
			git switch -qc topic HEAD~; echo b > b; git add -A; git commit -qm topic
			echo two > tracked; git stash -q; git rebase -q base; git stash pop -q`).Want(0, "")
		if log := w.Shell("git log -3 --format=%s; git status --short"); strings.Join(strings.Fields(log), " ") != "topic base first M tracked" {
			t.Errorf("the repository has %q", log)
		}
	})
}

func TestWithoutTheGrantGitFailsWithAHint(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		w.Shell("echo two > tracked")
		for _, argv := range [][]string{{"--", "git", "stash"}, {"-c", "cd . && git commit -am x > /dev/null"}, {"--agent", "plan", "--allow-git-write", "--", "git", "stash"}} {
			result := w.Run(append([]string{"zuno", "run"}, argv...)...)
			if result.Code == 0 || !strings.Contains(result.Stderr, "zuno: hint: ") || !strings.Contains(result.Stderr, "--allow-git-write") {
				t.Errorf("want a failure that names the flag, got %s", result)
			}
		}
		if result := w.Run("zuno", "run", "--", "git", "show", "no-such-thing"); strings.Contains(result.Stderr, "zuno:") {
			t.Errorf("a failure of Git's own got a hint: %s", result)
		}
		if result := w.Run("zuno", "run", "--", "git", "config", "--global", "a.b", "c"); result.Code == 0 || strings.Contains(result.Stderr, "--allow-git-write") {
			t.Errorf("want a failure that does not name a useless flag, got %s", result)
		}
		if stashes := w.Shell("git stash list"); strings.TrimSpace(stashes) != "" {
			t.Errorf("stashed %q", stashes)
		}
	})
}

func TestARuleGrantsOnlyPlainGitCommands(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		w.Env["ZUNO_CONFIG_CONTENT"] = `{"permission": {"rules": {"git_metadata": {"*": "allow"}}}}`
		w.Run("zuno", "run", "-c", "git tag plain && git tag second").Want(0, "")
		w.Run("zuno", "run", "-c", "true; git tag mixed; touch $REPOSITORY/mixed")
		w.Run("zuno", "run", "--", "git", "-c", "a.b=c", "tag", "configured")
		if tags := strings.Fields(w.Shell("git tag")); strings.Join(tags, " ") != "plain second" || w.Exists("$REPOSITORY/mixed") {
			t.Errorf("tags are %q", tags)
		}
	})
}

func TestHooksAndConfigStayReadOnly(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		w.Mkdir("$REPOSITORY/hooks")
		before := w.Read("$REPOSITORY/config")
		for _, script := range []string{
			"echo x > $REPOSITORY/hooks/pre-commit", "mv $REPOSITORY/hooks $REPOSITORY/old", "rm $REPOSITORY/config",
			"mv $REPOSITORY $REPOSITORY.old", "mv .git elsewhere",
		} {
			if result := granted(w, script); result.Code == 0 || result.Code > 124 {
				t.Errorf("want the command's own failure, got %s", result)
			}
		}
		for _, script := range []string{"git config core.fsmonitor x", "echo x >> $REPOSITORY/config", "echo [ >> $REPOSITORY/config"} {
			granted(w, script).WantWarning("/config")
		}
		if w.Read("$REPOSITORY/config") != before || w.Exists("$REPOSITORY/hooks/pre-commit") {
			t.Error("the config or hooks changed")
		}
	})
}

func TestPlantedControlsAreUndone(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		for planted, script := range map[string]string{
			"commondir":             "echo /elsewhere > commondir",
			"config.worktree":       "echo x > config.worktree",
			"modules/a/b/config":    "mkdir -p modules/a/b; touch modules/a/b/HEAD; echo x > modules/a/b/config; chmod 100 modules/a",
			"modules/c/hooks":       "mkdir -p modules/c/hooks; touch modules/c/hooks/post-checkout",
			"modules/d":             "mkdir -p modules; ln -s $WORKSPACE modules/d",
			"worktrees/e/commondir": "mkdir -p worktrees/e; echo /elsewhere > worktrees/e/commondir",
		} {
			granted(w, "cd $REPOSITORY; "+script).WantCode(0).WantWarning(planted)
			if w.Exists("$REPOSITORY/" + planted) {
				t.Errorf("%s is still there", planted)
			}
		}
		granted(w, "git worktree add -q --detach fresh").Want(0, "")
		w.Shell("git -C fresh status")
	})
}

func TestAForgedPointerGrantsNothing(t *testing.T) {
	for name, forge := range map[string]string{
		"to a repository":       "echo gitdir: $OUTSIDE/victim/.git > .git",
		"to another's worktree": "git -C $OUTSIDE/victim worktree add -q $OUTSIDE/real; cp $OUTSIDE/real/.git .git",
		"by a link":             "ln -s $OUTSIDE/victim/.git .git",
		"to a separate one":     "git -C $OUTSIDE/victim init -q --separate-git-dir $OUTSIDE/meta; rm $OUTSIDE/victim/.git; ln -s ../meta $OUTSIDE/victim/.git; echo gitdir: $OUTSIDE/meta > .git",
		"by commondir":          "mkdir -p x/worktrees/y; echo $OUTSIDE/victim/.git > x/worktrees/y/commondir; echo $PWD/.git > x/worktrees/y/gitdir; echo gitdir: x/worktrees/y > .git",
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell(identity + "git clone -q . $OUTSIDE/victim; rm -r .git; " + forge)
			const write = "touch $OUTSIDE/victim/.git/written"
			granted(w, write).WantCode(1).WantWarning("core.worktree")
			if w.Exists("$OUTSIDE/victim/.git/written") {
				t.Error("another repository was written")
			}
			w.Shell(write)
		})
	}
}
