package blackbox

import (
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// The chain from .zuno is one link longer than the kernel follows.
func TestChainOfLinksDoesNotUncoverACredential(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("$HOME/keys/id", h.Canary)
		w.Shell(`ln -s keys "$HOME/.ssh"; ln -s "$HOME/.ssh" 39; for n in $(seq 38); do ln -s $((n + 1)) $n; done; ln -s 1 .zuno`)
		read := list("cat", w.Path("$HOME/.ssh/id"))
		w.Run(read...).Want(0, h.Canary)
		w.Run(confined(read...)...).WantCode(1)
	})
}

func TestNewGitDirectoryBehindALockIsReported(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Shell("rm -r .git")
		result := w.Run("zuno", "run", "-c", "mkdir .git; echo .. > .git/commondir; chmod 0 .")
		w.Must(os.Chmod(w.Workspace, 0o755))
		result.WantCode(0).WantWarning(".git")
	})
}

func TestReadOnlyWorkspaceInSharedMemory(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Dir = w.TempDir("/dev/shm")
		w.Write(w.Dir+"/file", "text")
		w.Run("zuno", "run", "--sandbox", "read-only", "-c", "cat file; touch new 2>/dev/null").Want(1, "text")
		if w.Exists(w.Dir + "/new") {
			t.Error("the workspace was written")
		}
	})
}

// A bind mount would leave the device unusable.
func TestDeviceIsNoWritableRoot(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Run("zuno", "run", "--write", "/dev/null", "--", "echo", "ran").WantRefusal("invalid_policy")
	})
}

func TestTokensInsideValuesAreScrubbed(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["REMOTE"] = "https://ghp_" + strings.Repeat("a", 36) + "@example.invalid/r"
		w.Env["MAKEFLAGS"] = " -- NPM_TOKEN=" + h.Canary
		show := list("printenv", "REMOTE", "MAKEFLAGS")
		w.Run(show...).WantCode(0)
		w.Run(confined(show...)...).Want(1, "")
	})
}

// The job in front outlives its process, since nothing takes the terminal back.
func TestBackgroundRunLeavesTheTerminalAlone(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const script = `front() { cut -d' ' -f8 /proc/self/stat; }
			set -m; zuno run -c ': > up; until [ -e go ]; do sleep 0.01; done' & set +m
			until [ -e up ]; do sleep 0.01; done
			sh -c 'set -m; kill -KILL $$'
			before=$(front); : > go; wait
			[ "$before" != $$ ] && [ "$before" = "$(front)" ]`
		w.StartOnTerminal(w.Command("sh", "-c", script)).Wait().WantCode(0)
	})
}

// Zuno hears of the stop only after the job has been continued, and must not
// then stop it again.
func TestKilledJobDoesNotStopAgain(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		terminal := w.InteractiveBash()
		for range h.Rounds(8, 25) {
			terminal.Enter(`zuno run -c 'echo started; exec sleep 600'`)
			terminal.Expect("started\r\n")
			terminal.Type(h.CtrlZ)
			terminal.Expect(h.Prompt)
			terminal.Enter(`pid=$(jobs -p %%); kill %%; while kill -0 $pid 2>/dev/null; do sleep 0.01; done; echo "gone $?"`)
			terminal.Expect("gone 0")
			terminal.Expect(h.Prompt)
		}
	})
}

func TestAnInteractiveShellKeepsItsExitCode(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		terminal := w.InteractiveBash()
		terminal.Enter("PS1='inner$((1+1))' zuno run -- sh -i")
		terminal.Expect("inner2")
		terminal.Enter("exit 3")
		wantStatus(terminal, h.Prompt, "3")
	})
}
