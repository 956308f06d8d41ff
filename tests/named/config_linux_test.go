package named

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

const global = "$XDG_CONFIG_HOME/zuno/zuno.json"

func TestANewRestrictionHoldsAndANewGrantWaits(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("notes", "the plan")
		w.Write(global, `{"permission": {"rules": {"shell": {"touch old*": "deny"}}}}`)
		w.StartSandbox("dev")
		daemon(w)
		w.Write(global, `{"permission": {"rules": {"shell": {"touch new*": "deny"}}}, "sandbox": {"writableRoots": ["`+w.Outside+`"]}}`)
		w.Run(in("touch new")...).WantCode(126)
		w.Run(in("touch old")...).WantCode(126)
		refused := w.Run(in("touch " + w.Outside + "/made")...).WantCode(1)
		if wantSaid(w, refused, "the change to sandbox.writableRoots"); !lives(w, "server") {
			t.Error("the server was ended")
		}
		w.Write(global, `{"sandbox": {"hiddenPaths": ["notes"]}}`)
		wantSaid(w, w.Run(in("test ! -s notes")...).WantCode(0), "rebuilt")
		// It may hold a restriction.
		w.Write(global, "{broken")
		w.Run(in("true")...).WantRefusal("invalid_config")
	})
}

func TestNewManagedPolicyHolds(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("$OUTSIDE/etc/zuno")
		w.Mkdir("$OUTSIDE/root")
		result := w.Start(w.CommandOnHost(`mount --bind "$OUTSIDE/etc" /etc`, "sh", "-c", `trap 'zuno stop dev' EXIT
			zuno start --write "$OUTSIDE/root" dev; zuno run --in dev touch "$OUTSIDE/root/before"
			echo '{"sandbox": {"writableRoots": []}}' > /etc/zuno/zuno.json
			zuno run --in dev touch "$OUTSIDE/root/after"`)).Wait()
		if !w.Exists("$OUTSIDE/root/before") || w.Exists("$OUTSIDE/root/after") || !strings.Contains(result.Stderr, "managed policy") {
			t.Errorf("got %s", result)
		}
	})
}

func TestASavedDomainReachesOnlyASandboxWithAProxy(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		host := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, "host") }))
		defer host.Close()
		w.StartSandbox("dev", "--allow-domain", "a.invalid")
		w.StartSandbox("closed")
		daemon(w)
		fetch := "curl -sf --noproxy '' " + host.URL
		w.Run(in(fetch)...).WantCode(22)
		w.Run("zuno", "allow", "--allow-domain", host.Listener.Addr().String()).WantCode(0)
		if w.Run(in(fetch)...).Want(0, "host"); !lives(w, "server") {
			t.Error("the server was ended")
		}
		wantSaid(w, w.Run("zuno", "run", "--in", "closed", "-c", fetch).WantCode(7), "waits until")
		w.Run("zuno", "allow", "--reset").WantCode(0)
		w.Run(in(fetch)...).WantCode(22)
	})
}

func TestAServerSurvivesANewToolchain(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		daemon(w)
		const bin = "$HOME/.nvm/versions/node/v22.0.0/bin"
		w.Write(bin+"/greet", "#!/bin/sh\necho hello\n")
		w.Write("$HOME/.gitconfig", "[user]\nname = Later\n")
		w.Shell("chmod +x " + bin + "/greet")
		w.Env["PATH"] += ":" + w.Path(bin)
		if w.Run(in("greet; git config user.name")...).Want(0, "hello\nLater\n"); !lives(w, "server") {
			t.Error("the server was ended")
		}
	})
}

func TestAnEnvironmentThatWasActivatedSinceTheStartIsNotPassedOverInSilence(t *testing.T) {
	withDev(t, func(_ *testing.T, w *h.World) {
		w.Shell("python3 -m venv --without-pip ~/far; python3 -m venv --without-pip near")
		under := func(venv, run string) h.Result {
			return w.Run("sh", "-ec", ". "+venv+"/bin/activate; "+run+` -- python3 -c 'import sys; print(sys.prefix.split("/")[-1])'`)
		}
		under("near", "zuno run --in dev").Want(0, "near\n")
		under("~/far", "zuno run --in dev").WantWarning("far/bin is on PATH")
		under("~/far", "zuno run --in dev --allow-git-write").WantWarning("far/bin is on PATH")
		w.Run("sh", "-c", `mkdir -p ~/.ssh/bin; PATH=~/.ssh/bin:$PATH zuno run --in dev true`).Want(0, "") // no start would show it
		under("~/far", "zuno stop dev >/dev/null; zuno start dev >/dev/null; zuno run --in dev").Want(0, "far\n")
	})
}

func TestAServerSurvivesTheHostReplacingWhatIsShown(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("cd; mkdir -p data/dir; echo 0 > notes; echo 0 > data/dir/file")
		w.StartSandbox("dev", "--read", w.Path("$HOME/notes"), "--read", w.Path("$HOME/data/dir"))
		daemon(w)
		for _, n := range []string{"1\n", "2\n"} {
			w.Write("$HOME/new/file", n)
			w.Shell("cd; cp new/file saved; mv saved notes; rm -r data/dir; mv new data/dir")
			w.Run(in("cat ~/notes ~/data/dir/file; ! touch ~/notes 2> /dev/null")...).Want(0, n+n)
		}
		if !lives(w, "server") {
			t.Error("the server was ended")
		}
	})
}

// After a few commands the holder stops looking at each directory, and waits to be told.
func TestASandboxThatHasSettledStillKeepsUp(t *testing.T) {
	withDev(t, func(_ *testing.T, w *h.World) {
		for _, c := range []struct{ change, script, want string }{
			{"echo A_TOKEN=" + h.Canary + " > ~/.bashrc", "cat ~/.bashrc", "A_TOKEN=zuno-filtered\n"},
			{"mkdir .vscode", "touch .vscode/tasks.json 2> /dev/null || echo refused", "refused\n"},
			{"rm -r .vscode; mkdir .vscode", "touch .vscode/tasks.json 2> /dev/null || echo refused", "refused\n"},
		} {
			w.Shell("sleep 0.03; for i in 1 2 3 4 5 6 7; do OTHER=$i zuno run --in dev -- true; done; " + c.change)
			w.Run(in(c.script)...).Want(0, c.want)
		}
	})
}

func TestOnlyAVariableThatToolsReadMovesTheirCache(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		same := w.Shell(`for i in 1 2; do OTHER=$i zuno run --in dev -c 'echo $UV_LINK_MODE $OTHER'; done; UV_LINK_MODE=clone zuno run --in dev -c 'echo $UV_LINK_MODE'`)
		if same != "copy 1\ncopy 2\nclone\n" {
			t.Error(same)
		}
	})
}
