// Package explain tests that a refused command's hint names the real target and
// a flag that makes it pass, and that other failures get no hint.
package explain

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// run goes through a shell, as a user who pastes the hint would.
func run(w *h.World, flags, script string) h.Result {
	return w.Run("sh", "-c", "zuno run "+flags+` -c "$0"`, script)
}

// wantCure runs script, and then again with the flag that its hint ends with.
func wantCure(w *h.World, flags, script, target, flag string) {
	w.T.Helper()
	refused := run(w, flags, script)
	hint := refused.Line("zuno: hint: the sandbox ")
	_, cure, _ := strings.Cut(hint, " with ")
	if refused.Code == 0 || !strings.Contains(hint, " "+w.Expand(target)+": ") || !strings.HasPrefix(cure, w.Expand(flag)) {
		w.T.Fatalf("want a hint about %s that offers %s, got %s", target, flag, refused)
	}
	if cured := run(w, flags+" "+strings.TrimSpace(cure), script); cured.Code != 0 || cured.Stderr != "" {
		w.T.Errorf("with %s: %s", cure, cured)
	}
}

func TestFileHints(t *testing.T) {
	for name, c := range map[string]struct{ script, target, flag string }{
		"append":      {"echo x >> $OUTSIDE/file", "$OUTSIDE/file", "--write $OUTSIDE/file"},
		"create":      {"touch $OUTSIDE/dir/new", "$OUTSIDE/dir/new", "--write $OUTSIDE/dir"},
		"copy":        {"cp $OUTSIDE/file $OUTSIDE/dir/copy", "$OUTSIDE/dir/copy", "--write $OUTSIDE/dir"},
		"with spaces": {`echo x > "$OUTSIDE/a b/c d"`, "$OUTSIDE/a b/c d", "--write '$OUTSIDE/a b'"},
		"by a link":   {"ln -sfn $OUTSIDE/dir link; mkdir link/new", "$OUTSIDE/dir/new", "--write $OUTSIDE/dir"},
		"credential":  {"cat ~/.aws/config", "$HOME/.aws/config", "--credentials standard"},
		"git":         {"touch .git/marker", "$WORKSPACE/.git/marker", "--allow-git-write"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell(`cd $OUTSIDE; mkdir dir 'a b' ~/.aws; touch file ~/.aws/config`)
			if plain := run(w, "", c.script); plain.Code == 0 || strings.Contains(plain.Stderr, "zuno:") {
				t.Errorf("without --explain: %s", plain)
			}
			if inferred := run(w, "--explain", c.script); !strings.Contains(inferred.Stderr, "likely") {
				t.Errorf("an inference does not say so: %s", inferred)
			}
			wantCure(w, "--explain", c.script, c.target, c.flag)
		})
	}
}

func TestNetworkHintsNeedNoFlag(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	address := server.Listener.Addr().(*net.TCPAddr)
	h.Each(t, func(_ *testing.T, w *h.World) {
		cure := fmt.Sprint("--host-port ", address.Port)
		w.Write("fetch.sh", "curl -sS "+server.URL+"/a?b")
		wantCure(w, "", "sh fetch.sh", address.String(), cure)
		wantCure(w, "--network loopback", "curl -sS "+server.URL, address.String(), cure)
	})
}

// Nothing is looked up or dialled: the sandbox has no way out.
func TestARemoteHostIsNamed(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for _, flags := range []string{"", "--network loopback"} {
			result := run(w, flags, "curl -sS --retry 0 -m 5 https://user@Packages.invalid:8443/x")
			if !strings.HasSuffix(strings.TrimSpace(result.Line("zuno: hint: ")), "--allow-domain packages.invalid:8443") {
				t.Errorf("%s", result)
			}
		}
	})
}

func TestOtherFailuresGetNoHint(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for _, flags := range []string{"", "--explain", "--explain --network loopback"} {
			for _, script := range []string{
				"false https://example.invalid/manual", "cat missing $OUTSIDE/missing ~/.ssh/missing", "mkdir -m 0 locked; touch locked/x", "git log nothing",
				"echo 'touch: $WORKSPACE/x: Read-only file system' >&2; exit 1",
			} {
				if result := run(w, flags, script); strings.Contains(result.Stderr, "zuno:") {
					t.Errorf("%s", result)
				}
			}
		}
	})
}

func TestAtMostFiveHints(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("cd $OUTSIDE; touch 1 2 3 4 5 6 7")
		if result := run(w, "--explain", "touch $OUTSIDE/*"); strings.Count(result.Stderr, "zuno: hint: ") != 5 {
			t.Errorf("%s", result)
		}
	})
}

func TestSocketsThatCannotBeAllowed(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		run(w, "--allow-socket $OUTSIDE", "true").WantRefusal("invalid_path")
		run(w, "--allow-socket @abstract", "true").WantRefusal("unsupported_policy")
	})
}

func TestOneSocketCanBeAllowed(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for _, dir := range []string{w.Outside, w.Workspace, w.TempDir("/tmp")} {
			for _, name := range []string{"/yes.sock", "/no.sock"} {
				listener, err := net.Listen("unix", dir+name)
				w.Must(err)
				server := &http.Server{Handler: http.NotFoundHandler()}
				go func() { _ = server.Serve(listener) }()
				t.Cleanup(func() { _ = server.Close() })
				w.Own(dir + name)
			}
			fetch := func(name string) string {
				return "curl -so /dev/null --unix-socket " + dir + name + " http://server || { echo 'connect " + dir + name + ": Permission denied' >&2; false; }"
			}
			w.Shell(fetch("/no.sock"))
			allow := "--allow-socket " + dir + "/yes.sock"
			wantCure(w, "--explain", fetch("/yes.sock"), dir+"/yes.sock", allow)
			run(w, allow, fetch("/no.sock")).WantCode(1)
		}
	})
}

func TestOneDeviceCanBeShared(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		// A second /dev/zero, in a /dev that only this test sees.
		const host = "mount -t tmpfs tmpfs $OUTSIDE; cd $OUTSIDE; for d in null zero full random urandom tty; do touch $d; mount --bind /dev/$d $d; done\n" +
			"touch spare other; mount --bind /dev/zero spare; mount --bind /dev/zero other; mount --rbind $OUTSIDE /dev; cd $WORKSPACE"
		read := func(device string, flags ...string) h.Result {
			return w.Start(w.CommandOnHost(host, append(append([]string{"zuno", "run"}, flags...), "--", "head", "-c1", device)...)).Wait()
		}
		if hint := read("/dev/spare", "--explain").WantCode(1).Line("zuno: hint: "); !strings.Contains(hint, "--device /dev/spare") {
			w.T.Errorf("the hint is %q", hint)
		}
		read("/dev/spare", "--device", "/dev/spare").Want(0, "\x00")
		read("/dev/other", "--device", "/dev/spare").WantCode(1)
		run(w, "--device $OUTSIDE", "true").WantRefusal("invalid_path")
	})
}
