package git

import (
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// killed runs a script under the grant, kills the process group, and returns what the next run says.
func killed(w *h.World, flags, script string) string {
	argv := append([]string{"zuno", "run", "--allow-git-write"}, strings.Fields(w.Expand(flags))...)
	tree := w.StartTree(h.TreeOptions{}, append(argv, "-ec", script+"; echo ready; sleep 600")...)
	tree.Expect("ready")
	tree.SignalGroup(syscall.SIGKILL)
	tree.WantNoSurvivors()
	return w.Run("zuno", "run", "--", "true").Stderr
}

func TestAKillKeepsAndDropsTheSameSettings(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *h.World) {
		w.Shell(withRemote)
		told := killed(w, "--write $OUTSIDE/remote.git", "git switch -qc ours; git push -qu origin ours; git config core.fsmonitor x; git remote add planted ./planted.git")
		wantOutput(w, "git rev-parse --abbrev-ref ours@{u}; git config --get-regexp 'fsmonitor|planted.url' || ls $XDG_STATE_HOME/zuno/git", "origin/ours")
		if !strings.Contains(told, "core.fsmonitor") || !strings.Contains(told, "remote.planted.url") {
			t.Errorf("the next run said %q", told)
		}
	})
}

// A copy of git is to the stand-in what a Git library is.
func TestWhatAGitLibraryRecordsIsReported(t *testing.T) {
	const given = identity + withSecrets + `git checkout -q .env; cp "$(git --exec-path)/git" $OUTSIDE/library
		echo GITHUB_TOKEN=ghp_Zx81qLw0Pd7Tn5Vb3Kc9Zx81qLw0Pd7Tn5Vb > .env.local`
	const flags = hideSecrets + " --read $OUTSIDE"
	for name, run := range map[string]func(*h.World, string, string) string{
		"ended":  func(w *h.World, flags, script string) string { return grantedWith(w, flags, script).WantCode(0).Stderr },
		"killed": killed,
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell(given)
			if told := run(w, flags, "git add -A; git commit -qm right; git reset -q HEAD~"); strings.Contains(told, "index") {
				t.Errorf("git itself was reported: %s", told)
			}
			told := run(w, flags, "bash -c 'exec -a git $OUTSIDE/library add -A'")
			if !strings.Contains(told, "has .env, .env.local, loose.key, private/a as deleted") {
				t.Errorf("the user was told %q", told)
			}
			wantOutput(w, "git reset -q; git status -s; cat private/a", " M tracked\n?? .env.local\n?? loose.key\na")
		})
	}
}
