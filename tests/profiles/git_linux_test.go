package profiles

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"zuno/pkg/internal/serve/jsonrpc"
	h "zuno/pkg/tests/internal/harness"
)

// byAProgram commits as an agent does: no rule or approval could give this the grant.
const byAProgram = "true | git commit -q --allow-empty -m one"

func inDev(w *h.World, script string) h.Result {
	w.T.Helper()
	return w.Run("zuno", "run", "--in", "dev", "-c", script)
}

func wantCommits(w *h.World, subjects string) {
	w.T.Helper()
	if got := w.Run("git", "log", "--format=%s").Stdout; got != subjects {
		w.T.Errorf("the commits are %q, want %q", got, subjects)
	}
}

// wantQuiet fails on any warning, such as that of a rebuild.
func wantQuiet(w *h.World, script, stdout string) {
	w.T.Helper()
	if result := inDev(w, script).WantCode(0); result.Stdout != stdout || result.Stderr != "" {
		w.T.Errorf("want %q and no message, got %s", stdout, result)
	}
}

func TestANamedSandboxHasTheGitGrantAndStaysShared(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.StartSandbox("dev", "--profile", "claude")
		wantQuiet(w, "echo kept > /tmp/shared; sleep 600 > /dev/null 2>&1 &", "")
		wantQuiet(w, byAProgram+"; git remote add mine https://a.invalid/r", "")
		wantCommits(w, "one\n")
		w.Run("git", "remote").Want(0, "mine\n")

		w.Run("git", "remote", "add", "hosts", "https://me:hunter2-Zx81@b.invalid/r").WantCode(0)
		if seen := inDev(w, "git remote -v; git remote remove mine").WantCode(0).Stdout; !strings.Contains(seen, "b.invalid") || strings.Contains(seen, "hunter2") {
			t.Errorf("the remotes inside are %q", seen)
		}
		w.Run("git", "config", "--get-regexp", "^remote.*url").Want(0, "remote.hosts.url https://me:hunter2-Zx81@b.invalid/r\n")
		wantQuiet(w, "git worktree add -q other && git worktree remove other && git gc -q", "")
		wantQuiet(w, "git clone -q . /tmp/part && git -c protocol.file.allow=always submodule add -q /tmp/part part", "")
		wantQuiet(w, "git -C part config user.name Part", "")
		w.Run("git", "-C", "part", "config", "--local", "user.name").Want(0, "Part\n")
		w.Run("git", "-C", "part", "remote", "add", "hosts", "https://me:hunter2-Zx81@b.invalid/r").WantCode(0)
		wantQuiet(w, "git -C part remote get-url hosts | grep -vc hunter2", "1\n")
		wantQuiet(w, "cat /tmp/shared", "kept\n")
		if log := w.Run("zuno", "audit", "list", "--json").Stdout; !strings.Contains(log, "the profile's gitWrite") {
			t.Errorf("the log is %s", log)
		}
	})
}

func TestALastingGitGrantPlantsNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir(".git/hooks")
		w.StartSandbox("dev", "--profile", "claude")
		inDev(w, "echo x > .git/hooks/pre-commit || exit 9").WantCode(9)
		inDev(w, "echo .. > .git/commondir").WantWarning("commondir")
		inDev(w, "git config core.fsmonitor planted; git config user.name Kept").WantCode(0).WantWarning("core.fsmonitor")
		wantQuiet(w, "git config core.fsmonitor || git config user.name", "Kept\n")
		// Saving a change must not uncover the real file, even for a moment.
		wantQuiet(w, "(until [ -e stop ]; do [ -L .git/config ] || : > uncovered; done; : > stopped) > /dev/null 2>&1 &", "")
		for _, name := range []string{"One", "A much longer name", "Two"} {
			wantQuiet(w, "git config user.name '"+name+"'", "")
		}
		w.Write("stop", "")
		w.AwaitFiles("stopped")
		inDev(w, "rm \"$(readlink .git/config)\"").WantWarning("not kept")
		wantQuiet(w, "git config user.name", "Two\n")
		if config := w.Read(".git/config"); w.Exists("uncovered") || w.Exists(".git/commondir") || w.Exists(".git/config.lock") ||
			strings.Contains(config, "planted") || !strings.HasSuffix(config, "name = Two\n") {
			t.Errorf("the workspace has %q and %q, and the config is %q", w.List("."), w.List(".git"), config)
		}
	})
}

func TestANamedSandboxCommitsWithoutMountsFromOutside(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.StartSandboxUnder([]string{"testaid", "without", "setns"}, "dev", "--profile", "claude")
		wantQuiet(w, "echo kept > /tmp/shared; "+byAProgram, "")
		wantQuiet(w, "cat /tmp/shared", "kept\n")
		wantCommits(w, "one\n")
	})
}

func TestThePromptHasTheGitGrant(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		prompt := w.Command("zuno", "--profile", "claude")
		prompt.Stdin = strings.NewReader("echo kept > /tmp/shared\n" + byAProgram + "\ncat /tmp/shared\n")
		w.Start(prompt).Wait().Want(0, "kept\n")
		wantCommits(w, "one\n")
	})
}

func TestAModelGetsTheGitGrantOnlyForPlainGit(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write(global, `{"permission": {"rules": {"git_metadata": {"git tag *": "ask"}}}}`)
		server, in, out := w.StartPiped("zuno", "mcp", "--profile", "claude")
		ctx, cancel := context.WithTimeout(t.Context(), h.Patience)
		defer cancel()
		peer := jsonrpc.NewPeer(in)
		go func() { _ = peer.Serve(ctx, out) }() // the calls report any fault
		_, err := jsonrpc.Call[jsonrpc.Empty](ctx, peer, "initialize", json.RawMessage(`{}`))
		w.Must(err)
		for _, c := range [][2]string{{byAProgram, "send git commands by themselves"}, {"git commit --allow-empty -m two", "two"}, {"git tag v1", "approval_required"}} {
			reply, err := jsonrpc.Call[json.RawMessage](ctx, peer, "tools/call", map[string]any{"name": "shell", "arguments": map[string]string{"command": c[0]}})
			if err != nil || !strings.Contains(string(reply), c[1]) {
				t.Errorf("%s: want %q, got %s, %v", c[0], c[1], reply, err)
			}
		}
		w.Must(in.Close())
		server.Wait().WantCode(0)
		wantCommits(w, "two\n")
	})
}

func TestARuleThatDeniesKeepsTheGitGrantToPlainGit(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("zuno.json", `{"permission": {"rules": {"git_metadata": {"git tag *": "deny"}}}}`)
		run := func(script string) h.Result { return w.Run("zuno", "run", "--profile", "claude", "-c", script) }
		run(byAProgram).WantCode(128).WantWarning("only plain git commands")
		run("git commit -q --allow-empty -m two").WantCode(0)
		run("git tag v1").WantCode(126)
		wantCommits(w, "two\n")
	})
}

func TestADraftLosesTheGitGrant(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Run("zuno", "run", "--profile", "claude", "--draft", "try", "-c", "touch file && ! touch .git/new 2> /dev/null").WantCode(0)
	})
}
