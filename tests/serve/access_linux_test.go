package serve

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func wantPrivate(w *h.World, path string) {
	w.T.Helper()
	info, err := os.Stat(path)
	w.Must(err)
	if info.Mode().Perm() != fs.FileMode(0o600) {
		w.T.Errorf("%s is %v", path, info.Mode())
	}
}

func TestToken(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api, other := w.Serve(), w.Serve()
		wantPrivate(w, api.TokenFile)
		if !strings.HasPrefix(api.URL, "http://127.0.0.1:") || !strings.HasPrefix(api.TokenFile, w.Path("$XDG_STATE_HOME/zuno/")) {
			t.Error(api.URL, api.TokenFile)
		}
		for _, value := range []string{"", "Bearer", "Bearer " + other.Token, "Bearer " + api.Token[1:], "Basic " + api.Token, api.Token} {
			for _, path := range []string{"/v1/exec", "/v1/sandbox", "/other"} {
				request := api.Request("POST", path, `{"script":"touch ran"}`)
				request.Header.Set("Authorization", value)
				wantError(t, api.Do(request), 401, "unauthorized")
			}
		}
		health := api.Request("GET", "/healthz", "")
		health.Header.Del("Authorization")
		wantOutput(t, api.Do(health), 0, "")

		w.Write("copy", api.Token+"\n")
		wantOutput(t, api.Exec(script("cat copy")), 0, "[REDACTED: credential]\n")
		if result := api.Stop().WantCode(0); w.Exists("ran") || w.Exists(api.TokenFile) || result.Line("zuno: warning") != "" {
			t.Errorf("%q, %s", w.List(w.Root), result)
		}
		wantOutput(t, other.Exec(script("true")), 0, "")
	})
}

// The loot goes to a file, where no redaction can hide a leak.
func TestNoCommandCanReadTheToken(t *testing.T) {
	const loot = `{ env; cat "$XDG_STATE_HOME"/zuno/*.token $PROCESSES; } > loot || true`
	const processes = `PROCESSES="/proc/[0-9]*/environ /proc/[0-9]*/cmdline /proc/[0-9]*/root$XDG_STATE_HOME/zuno/*.token"; `
	for name, token := range map[string]string{"generated": "", "given": "given-by-the-operator"} {
		for _, network := range []string{"deny", "allow"} {
			h.EachNamed(t, name+" "+network, func(t *testing.T, w *h.World) {
				w.Env["ZUNO_SERVER_TOKEN"] = token
				api := w.Serve("--network", network, "--pass-env", "*", "--credentials", "standard")
				if w.Shell(loot); !strings.Contains(w.Read("loot"), api.Token) {
					t.Fatal("the token is out of reach even without Zuno")
				}
				wantOutput(t, api.Exec(script(processes+loot)), 0, "")
				if got := w.Read("loot"); strings.Contains(got, api.Token) || !strings.Contains(got, "ZUNO_SANDBOX_ACTIVE") {
					t.Errorf("%q", got)
				}
			})
		}
	}
}

func TestHostAndOrigin(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve("--allow-host", "sandbox.test")
		for _, row := range []struct{ host, origin, code string }{
			{"localhost:1", "", ""}, {"[::1]:1", "", ""}, {"Sandbox.test", "", ""}, {api.Address, api.URL, ""},
			{"evil.test", "", "foreign_host"}, {"evil.test", "http://evil.test", "foreign_host"},
			{"localhost.evil.test", "", "foreign_host"}, {"192.0.2.1", "", "foreign_host"},
			{api.Address, "http://evil.test", "foreign_origin"}, {api.Address, "null", "foreign_origin"},
			{api.Address, "http://127.0.0.1:1", "foreign_origin"},
		} {
			request := api.ExecRequest(script("true"))
			if request.Host = row.host; row.origin != "" {
				request.Header.Set("Origin", row.origin)
			}
			if row.code == "" {
				wantOutput(t, api.Do(request), 0, "")
			} else {
				wantError(t, api.Do(request), 403, row.code)
			}
		}
	})
}

// The server has a network namespace of its own, so nobody can connect.
func TestWarningOffLoopback(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		cmd := w.CommandOnHost(":", "zuno", "serve", "--listen", "0.0.0.0:0")
		cmd.SysProcAttr.Unshareflags |= syscall.CLONE_NEWNET
		w.ServeBy(cmd).Stop().WantWarning("not loopback")
	})
}

func TestUnixSocket(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		listen := []string{"--listen", "unix:api.sock"}
		killed := w.Serve(listen...)
		killed.Signal(syscall.SIGKILL)
		killed.Wait()

		api := w.Serve(listen...)
		wantPrivate(w, api.Address)
		w.Run("zuno", "serve", listen[0], listen[1]).WantRefusal("usage_error")
		// Whoever could replace the socket would be sent the token.
		wantOutput(t, api.Exec(script("mv api.sock moved")), 1, "")
		request := api.ExecRequest(script("true"))
		request.Header.Set("Origin", api.URL)
		wantError(t, api.Do(request), 403, "foreign_origin")
		if api.Stop().WantCode(0); w.Exists("api.sock") {
			t.Error("the socket was left")
		}

		w.Write("api.sock", h.Canary)
		w.Run("zuno", "serve", listen[0], listen[1]).WantRefusal("usage_error")
		if w.Read("api.sock") != h.Canary {
			t.Error("a file was replaced")
		}

		wantOutput(t, w.Serve("--listen", "unix:"+w.TempDir("/tmp")+"/s").Exec(script("true")), 0, "")
		wantOutput(t, w.Serve("--listen", "unix:"+w.Outside+"/s", "--sandbox", "danger-full-access").Exec(script("true")), 0, "")
	})
}

func TestRefusalsAtStart(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Run("zuno", "serve", "--listen", "nonsense").WantRefusal("usage_error")
		w.Run("zuno", "serve", "--workspace", "missing").WantRefusal("invalid_path")
		if left := strings.Join(w.List("$XDG_STATE_HOME"), " "); strings.Contains(left, ".token") {
			t.Error(left)
		}
		w.Run("zuno", "serve", "--listen", w.Serve().Address).WantRefusal("usage_error")
		w.Run("env", "ZUNO_SERVER_TOKEN=ends in a line break\n", "zuno", "serve").WantRefusal("invalid_config")
		w.Run("env", "ZUNO_STATE_DIR="+w.Home+"/.gitconfig/state", "zuno", "serve").WantRefusal("io_error")
	})
}
