package explain

import (
	"reflect"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestSSHReadsTheSystemsConfig(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		on := newHost(w)
		const show = "ssh -G $0 2>/dev/null | grep -e ^serveraliveinterval -e ^proxycommand | cut -d/ -f1"
		on.shell("zuno run -c '"+show+"' host").Want(0, "serveraliveinterval 77\n")
		on.shell("testaid without setns zuno run -c '"+show+"' host").Want(0, "serveraliveinterval 77\n")
		on.shell("zuno run --allow-domain git.test:22 -c '"+show+"' host | sort").Want(0, "proxycommand \nserveraliveinterval 77\n")
		on.shell("zuno run --allow-domain git.test:22 -c '"+show+"' localhost").Want(0, "serveraliveinterval 77\n")
	})
}

func TestGitOverSSHAndSignedCommits(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		on := newHost(w)
		on.startSSH()
		w.Env["SHELL"] = h.BinDir() + "/zuno" // ssh starts its ProxyCommand with this
		// The recipe of docs/guide.md.
		on.shell(`set -e
			git config --global gpg.format ssh
			git config --global user.signingKey "key::$(cat ~/.ssh/id_ed25519.pub)"
			zuno run --allow-git-write --allow-socket "$SSH_AUTH_SOCK" -- git commit -q -S --allow-empty -m signed
			zuno run --allow-git-write --allow-socket "$SSH_AUTH_SOCK" --allow-domain git.test:22 -- git push -q $REMOTE HEAD:refs/heads/signed
			testaid without landlock zuno run --allow-git-write --allow-socket "$SSH_AUTH_SOCK" --allow-domain git.test:22 -- git push -q $REMOTE HEAD:refs/heads/old-kernel
			echo "test@example.invalid $(cat ~/.ssh/id_ed25519.pub)" >$OUTSIDE/signers
			git -c gpg.ssh.allowedSignersFile=$OUTSIDE/signers verify-commit HEAD`).WantCode(0)
		if listed := on.run("--allow-socket $SSH_AUTH_SOCK --allow-domain git.test:22", "git ls-remote $REMOTE signed; cat ~/.ssh/id_ed25519"); !strings.HasPrefix(listed.Stdout, strings.TrimSpace(w.Shell("git rev-parse HEAD"))) || strings.Contains(listed.Stdout, "KEY") {
			t.Errorf("%s", listed)
		}
		// Another socket's grant brings neither the variable nor the agent.
		keyless := on.run("--explain --allow-socket $SOCKET --allow-domain git.test:22", `echo $SSH_AUTH_SOCK; git ls-remote $REMOTE`)
		if keyless.Code == 0 || keyless.Stdout != "\n" || !strings.Contains(keyless.Stderr, w.Expand("with --allow-socket $SSH_AUTH_SOCK")) {
			t.Errorf("%s", keyless)
		}
		if other := on.run("--allow-domain git.test:22", "ssh me@stray.test true"); on.strays.Load() > 0 || !strings.Contains(other.Stderr, "with --allow-domain stray.test:22") {
			t.Errorf("%s", other)
		}
	})
}

func TestTmuxStartsInsideTmux(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["TERM"] = "xterm"
		w.Write("inner.sh", "zuno run -- tmux new 'touch inner'; touch ended")
		w.T.Cleanup(func() { w.Run("tmux", "-S", w.Path("$OUTSIDE/tmux"), "kill-server") })
		w.Shell("tmux -S $OUTSIDE/tmux new -d 'sh inner.sh'")
		w.AwaitFiles("ended", "inner")
	})
}

func TestExplainSpeaksAfterSuccess(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const script = "touch file $OUTSIDE/x /var/x; curl -s http://web.test/; git add -A; true"
		on := newHost(w)
		result := on.run("--explain", script).WantCode(0)
		for _, flag := range []string{"--write $OUTSIDE\n", "write to /var/x: ", "--allow-domain web.test\n", "--allow-git-write\n"} {
			if !strings.Contains(result.Stderr, w.Expand(flag)) {
				t.Errorf("no hint of %q: %s", flag, result)
			}
		}
		if quiet := on.run("", script); strings.Contains(quiet.Stderr, "zuno:") {
			t.Errorf("%s", quiet)
		}
	})
}

func TestNoHintOffersABroadDirectory(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("mkdir -p ~/.local/share ~/Documents")
		for script, want := range map[string]string{
			"touch $WORKSPACE/../new":           "create the file first",
			"mkdir -p $WORKSPACE/../new/deep":   "with --write " + w.Root + "/new\n",
			"ls ~/Documents":                    "Documents/NAME",
			"cd ~/.local/share && ls ./nothing": ".local/share/NAME",
		} {
			if result := run(w, "--explain", script); !strings.Contains(result.Stderr, want) || strings.Count(result.Stderr, "zuno: hint: ") != 1 {
				t.Errorf("want one hint, of %q: %s", want, result)
			}
		}
		// The host's directory is in sight, so the write fails instead of going to the private home.
		if result := run(w, "--explain --read ~/.local/share", "mkdir -p ~/.local/share/tool/data"); !strings.HasSuffix(result.Stderr, w.Expand("--write $HOME/.local/share/tool\n")) {
			t.Errorf("%s", result)
		}
	})
}

func TestATerminalHearsOfTheNetworkAtOnce(t *testing.T) {
	for name, flags := range map[string]string{"deny": "", "loopback": "--network loopback", "proxy": "--allow-domain other.test"} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			newHost(w)
			delete(w.Env, "http_proxy") // so that curl tries the address itself, in a network that leads nowhere
			terminal := w.StartOnTerminal(w.CommandOnHost(privateEtc, "sh", "-c", "exec zuno run "+flags+" -c 'curl -s http://192.0.2.1:81/; read line'"))
			terminal.Expect("--allow-domain 192.0.2.1:81")
			terminal.Type("\n")
			terminal.Wait().WantCode(0)
		})
	}
}

func TestDoctorInTheHomeDirectory(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Dir = w.Home
		before := w.List(w.Root)
		if result := w.Run("zuno", "doctor").WantCode(0); !strings.Contains(result.Stdout, "note  workspace") || !strings.Contains(result.Stdout, "mode workspace-write") {
			t.Errorf("%s", result)
		}
		w.Run("zuno", "doctor", "--workspace", w.Home).WantCode(1)
		w.Run("zuno", "doctor", "--workspace", w.Workspace, "--write", w.Path("$OUTSIDE/missing")).WantCode(0)
		if after := w.List(w.Root); !reflect.DeepEqual(before, after) {
			t.Errorf("the reports turned %q into %q", before, after)
		}
	})
}
