package git

import (
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// withRemote gives the repository an origin that also has the branch "theirs".
const withRemote = `git init -q --bare $OUTSIDE/remote.git; git remote remove origin 2>/dev/null || true
git remote add origin $OUTSIDE/remote.git; git push -q origin HEAD:refs/heads/theirs
`

func grantedWith(w *h.World, flags, script string) h.Result {
	return w.Run(append(append([]string{"zuno", "run", "--allow-git-write"}, strings.Fields(w.Expand(flags))...), "-ec", script)...)
}

func wantOutput(w *h.World, script, want string) {
	w.T.Helper()
	if got := w.Shell(script); strings.TrimSpace(got) != strings.TrimSpace(want) {
		w.T.Errorf("on the host, %s gives %q, want %q", script, got, want)
	}
}

// pause is for a script that waits for the host. It leaves nothing untracked.
const pause = "; touch $OUTSIDE/up; until [ -e $OUTSIDE/go ]; do sleep 0.01; done; "

func startPaused(w *h.World, flags, script string) *h.Process {
	argv := append([]string{"zuno", "run", "--allow-git-write", "--write", w.Outside}, strings.Fields(flags)...)
	process := w.Start(w.Command(append(argv, "-ec", script)...))
	w.AwaitFiles("$OUTSIDE/up")
	return process
}

func TestUpstreamsAndRemotesAreKept(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		w.Shell(withRemote + `printf '# mine\n' >> $REPOSITORY/config`)
		grantedWith(w, "--write $OUTSIDE/remote.git", `git switch -q theirs; git switch -qc ours; git push -qu origin ours
			git remote add up 'https://example.invalid/a#b.git'; git remote add gone https://example.invalid/c; git remote remove gone
			git branch -q third; git branch -qu origin/theirs third; git branch -m third renamed`).Want(0, "")
		wantOutput(w, "git rev-parse --abbrev-ref theirs@{u} ours@{u} renamed@{u}; git remote; git remote get-url up",
			"origin/theirs\norigin/ours\norigin/theirs\norigin\nup\nhttps://example.invalid/a#b.git")
		granted(w, "git remote remove up; git branch -qD renamed").Want(0, "")
		if config := w.Read("$REPOSITORY/config"); !strings.Contains(config, "# mine\n") || strings.Contains(config, `"up"`) || strings.Contains(config, "renamed") {
			t.Errorf("the config is %q", config)
		}
		wantOutput(w, "ls $XDG_STATE_HOME/zuno/git", "")
	})
}

func TestSettingsThatRunProgramsAreDropped(t *testing.T) {
	const plant = `git config core.fsmonitor "touch $OUTSIDE/ran; false"; git config user.name Kept`
	eachLayout(t, func(t *testing.T, w *h.World) {
		w.Shell("git config core.hooksPath /dev/null")
		result := granted(w, plant+"; git config --unset core.hooksPath; git remote add planted ./planted.git; git config include.path ../x").WantCode(0)
		for _, key := range []string{"core.fsmonitor", "core.hookspath", "remote.planted.url", "include.path"} {
			result.WantWarning(key)
		}
		wantOutput(w, "git status -s; git config user.name; git config core.hooksPath; ls $OUTSIDE/ran 2>/dev/null || true", "Kept\n/dev/null")
		wantOutput(w, plant+"; git status -s; ls $OUTSIDE/ran", w.Path("$OUTSIDE/ran"))
	})
}

func TestTheHostNeverSeesAnUnsafeSetting(t *testing.T) {
	h.EachNamed(t, "killed", func(t *testing.T, w *h.World) {
		w.Shell(identity)
		before := w.Read(".git/config")
		process := startPaused(w, "", `git config core.fsmonitor "touch $OUTSIDE/ran; false"`+pause)
		w.Shell("git status")
		process.Signal(syscall.SIGKILL)
		process.Wait()
		if w.Shell("git status"); w.Exists("$OUTSIDE/ran") || w.Read(".git/config") != before {
			t.Errorf("the config is %q", w.Read(".git/config"))
		}
	})
}

func TestWithoutTheJoinALostSettingIsReported(t *testing.T) {
	h.EachNamed(t, "no setns", func(t *testing.T, w *h.World) {
		w.Shell(identity + withRemote + "mkdir private; echo a > private/a; git add -A; git commit -qm private; echo two > tracked")
		result := w.Run("testaid", "without", "setns", "zuno", "run", "--allow-git-write", "--hide", "private", "-c", "git commit -qam x; git branch -u origin/theirs; true")
		if !strings.Contains(result.Stderr, "zuno: warning: "+w.Path(".git/config")) {
			t.Errorf("want a warning about the config, got %s", result)
		}
		wantOutput(w, "git show --format= --name-status; git status -s", "M\ttracked")
	})
}

func TestAPushWithoutTheGrantIsExplained(t *testing.T) {
	h.EachNamed(t, "push", func(t *testing.T, w *h.World) {
		w.Shell(identity + withRemote)
		push := []string{"zuno", "run", "--write", w.Path("$OUTSIDE/remote.git"), "--", "git", "push", "-q", "origin"}
		w.Run(append(push, "main")...).WantCode(0).WantWarning("--allow-git-write")
		w.Env["ZUNO_CONFIG_CONTENT"] = `{"permission": {"rules": {"git_metadata": {"git push *": "allow"}}}}`
		w.Run(append(push, "main:next")...).Want(0, "")
		w.Shell("git rev-parse origin/next")
	})
}

func TestARuleCoversCommitsAsAgentsWriteThem(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		w.Env["ZUNO_CONFIG_CONTENT"] = `{"permission": {"rules": {"git_metadata": {"git commit *": "allow"}}}}`
		w.Run("zuno", "run", "-c", "cd "+w.Dir+" && git commit -q --allow-empty -m \"$(cat <<'EOF'\nDon't (ever) run `$x`\n\nBody\nEOF\n)\"").Want(0, "")
		wantOutput(w, "git log -1 --format=%B", "Don't (ever) run `$x`\n\nBody")
	})
}

func TestWorktreesComeAndGo(t *testing.T) {
	h.EachNamed(t, "inside", func(t *testing.T, w *h.World) {
		w.Shell(identity + "mkdir .vscode; echo {} > .vscode/a.json; git add -A; git commit -qm settings; git worktree add -q .wt/y; git worktree add -q near")
		granted(w, "git worktree add -q .wt/z; git worktree remove .wt/y; git worktree remove near").Want(0, "")
		wantOutput(w, "git -C .wt/z status -s; ls .wt .git/worktrees", ".git/worktrees:\nz\n\n.wt:\nz")
		granted(w, "git worktree remove .wt/z").Want(0, "")
		wantOutput(w, "git worktree list | wc -l", "1")
	})
	h.EachNamed(t, "redirected", func(t *testing.T, w *h.World) {
		w.Shell(identity + "git worktree add -q .wt/y")
		granted(w, `mkdir -p a/b; git init -q a/b/c; git -C a/b/c config core.fsmonitor "touch $OUTSIDE/ran; false"; echo gitdir: $PWD/a/b/c/.git > .wt/y/.git`).WantWarning(".git")
		if w.Shell("git -C .wt/y status"); w.Exists("$OUTSIDE/ran") {
			t.Error("the host's git ran the planted program")
		}
	})
}

func TestAGitDirectoryKeptElsewhere(t *testing.T) {
	for name, move := range map[string]string{
		"separate":    "git init -q --separate-git-dir $OUTSIDE/meta",
		"in the home": "git init -q --separate-git-dir $HOME/meta",
		"link":        "mv .git $OUTSIDE/meta; ln -s $OUTSIDE/meta .git",
		"link inside": "mv .git .meta; ln -s .meta .git; echo .meta > .gitignore; git add .gitignore",
		"new":         "rm -rf .git; git init -q --separate-git-dir $OUTSIDE/meta",
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell(identity + move + "; echo two > tracked")
			granted(w, "git add -A; git commit -qm second; git remote add up https://example.invalid/a").Want(0, "")
			w.Run("zuno", "run", "--", "git", "status", "-s").Want(0, "")
			wantOutput(w, "git log -1 --format=%s; git remote", "second\nup")
		})
	}
}

func TestLargeFileStorage(t *testing.T) {
	h.EachNamed(t, "lfs", func(t *testing.T, w *h.World) {
		w.Shell(identity + `git lfs install; git lfs track '*.bin'; echo a > a.bin; echo b > b.bin; git add -A; git commit -qm large
			touch -d tomorrow a.bin; echo c > b.bin`)
		for _, mode := range []string{"workspace-write", "read-only"} {
			w.Run("zuno", "run", "--sandbox", mode, "-ec", "git status -s; git diff --name-only; git lfs ls-files -n").Want(0, " M b.bin\nb.bin\na.bin\nb.bin\n")
		}
		granted(w, "git commit -qam changed; git checkout -q HEAD~; cat b.bin; git checkout -q -").Want(0, "b\n")
		wantOutput(w, "git lfs fsck >/dev/null; git status -s; cat b.bin", "c")
	})
}
