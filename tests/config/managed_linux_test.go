package config

import (
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// managed returns a way to run zuno on a host with this managed file. The script
// change runs after the file is in place.
func managed(w *h.World, text, change string) func(args ...string) h.Result {
	w.Write("$OUTSIDE/managed.json", text)
	w.Mkdir("$OUTSIDE/etc")
	return func(args ...string) h.Result {
		w.T.Helper()
		return w.Start(w.CommandOnHost(`
			mount -t tmpfs -o mode=755 tmpfs "$OUTSIDE/etc"
			mkdir "$OUTSIDE/etc/zuno"
			cp "$OUTSIDE/managed.json" "$OUTSIDE/etc/zuno/zuno.json"
			mount --move "$OUTSIDE/etc" /etc
			`+change, append([]string{"zuno"}, args...)...)).Wait()
	}
}

func TestManagedValuesAreFinal(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		zuno := managed(w, sandbox(`"mode": "workspace-write", "writableRoots": []`), "")
		escape := []string{"--", "touch", w.Path("$OUTSIDE/escaped")}
		for _, flag := range []string{"--sandbox=danger-full-access", "--write=" + w.Outside} {
			zuno(append([]string{"run", flag}, escape...)...).WantCode(1).WantWarning("managed policy")
		}
		zuno(append([]string{"run", "--sandbox-backend=native"}, escape...)...).WantRefusal("invalid_policy")
		if w.Exists("$OUTSIDE/escaped") {
			t.Error("a flag undid managed policy")
		}
		wantValue(w, decodeSettings(zuno("debug", "config", "--sandbox=read-only"))["sandbox.mode"], "read-only", "flag")
		if result := zuno("run", "--", "cat", "/etc/zuno/zuno.json"); result.Code != 1 || result.Stdout != "" {
			t.Errorf("the managed file is readable: %s", result)
		}
		w.Run(append([]string{"zuno", "run", "--write=" + w.Outside}, escape...)...).Want(0, "")
	})
}

func TestManagedPolicyThatCannotBeReadIsRefused(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		managed(w, "{", "")("run", "--", "true").WantRefusal("invalid_config")
		if !w.User.IsRoot() {
			managed(w, "{}", "chmod 700 /etc/zuno")("run", "--", "true").WantRefusal("invalid_config")
		}
	})
}

func TestTheGitFlagDoesNotUndoManagedPolicy(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("git -c user.name=T -c user.email=t@example.invalid commit -q --allow-empty -m first; git worktree add -q $OUTSIDE/linked")
		write := []string{"run", "--allow-git-write", "--", "touch", w.Path("$WORKSPACE/.git/written")}
		managed(w, `{"permission": {"rules": {"git_metadata": {"git reset *": "deny"}}}}`, "")(write...).WantCode(126)
		managed(w, sandbox(`"protectedPaths": [".git"]`), "")(write...).WantCode(1)
		managed(w, sandbox(`"mode": "read-only"`), "")(write...).WantCode(1)
		zuno := managed(w, sandbox(`"writableRoots": []`), "")
		w.Dir = w.Path("$OUTSIDE/linked")
		if zuno(write...).WantRefusal("invalid_policy"); w.Exists("$WORKSPACE/.git/written") {
			t.Error("the flag undid managed policy")
		}
		w.Dir = w.Workspace
		zuno(write...).Want(0, "")
	})
}

func TestATrustedFileInEtcLeavesItsNeighboursReadable(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["ZUNO_CONFIG"] = "/etc/named.json"
		// The host makes a file once the command has started, as it replaces resolv.conf.
		zuno := managed(w, "{}", `echo '{} // private' > /etc/named.json
			(timeout 60 sh -c 'until test -e started; do sleep 0.02; done'; echo fresh > /etc/resolv.conf; touch made) &`)
		zuno("run", "-c", "touch started; until test -e made; do sleep 0.02; done; cat /etc/named.json /etc/resolv.conf | grep -e fresh -e private").Want(0, "fresh\n")
	})
}
