package prompt

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// working is a prompt with a background job, which runs what it is given.
type working struct {
	*h.World
	zuno *h.Process
	in   io.WriteCloser
}

func startWorking(w *h.World, argv ...string) working {
	zuno, in, _ := w.StartPiped(argv...)
	p := working{w, zuno, in}
	p.enter("(while sleep 0.01; do [ ! -e job ] || { sh job >answer 2>&1; rm job; }; done) >/dev/null 2>&1 &")
	return p
}

// enter returns once the prompt has dealt with line.
func (p working) enter(line string) {
	p.T.Helper()
	_, _ = io.WriteString(p.in, line+"\ntouch entered\n")
	p.AwaitFiles("entered")
	p.Must(os.Remove(p.Path("entered")))
}

// wantOfJob has the background job run a script.
func (p working) wantOfJob(script, want string) {
	p.T.Helper()
	p.Write("next", script)
	p.Must(os.Rename(p.Path("next"), p.Path("job")))
	p.Eventually("the job to run "+script, func() bool { return !p.Exists("job") })
	if got := p.Read("answer"); got != want {
		p.T.Errorf("%s gave %q, want %q", script, got, want)
	}
}

func (p working) end() h.Result {
	p.Must(p.in.Close())
	return p.zuno.Wait()
}

func TestAJobIsShownWhatIsAllowed(t *testing.T) {
	for _, caches := range []string{"private", "none"} {
		h.EachNamed(t, caches, func(t *testing.T, w *h.World) {
			temporary := w.TempDir("/tmp")
			// In the home, in a directory that an earlier grant sealed, below one of the home's own, and in /tmp.
			paths := []string{"$HOME/data/one/file", "$HOME/data/two/deep/file", "$HOME/.config/thing/file", temporary + "/shown/file"}
			for _, path := range paths {
				w.Write(path, "text\n")
			}
			p := startWorking(w, "zuno", "--caches", caches)
			for i, path := range paths {
				path = w.Path(path)
				p.wantOfJob("cat "+path+" 2>/dev/null", "")
				p.enter("/allow --read " + strings.TrimSuffix(path, []string{"/file", ""}[i%2]))
				p.wantOfJob("cat "+path+"; (echo no >"+path+") 2>/dev/null || cat "+path, "text\ntext\n")
			}
			p.wantOfJob("cat "+w.Expand(strings.Join(paths, " "))+"; touch ~/data/new 2>/dev/null || echo sealed", strings.Repeat("text\n", 4)+"sealed\n")
			if result := p.end(); result.Stderr != "" {
				t.Errorf("got %s", result)
			}
		})
	}
}

func TestWhatIsHiddenStaysSoInANewGrant(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$HOME/data/open", "open\n")
		w.Write("$HOME/data/secret", h.Canary)
		p := startWorking(w, "zuno", "--hide", w.Path("$HOME/data/secret"))
		p.enter("/allow --read ~/data")
		p.wantOfJob("cat ~/data/*", "open\n")
		w.Shell("cd ~/data; cp secret new; mv new secret")
		p.enter("true")
		p.wantOfJob("cat ~/data/*", "open\n")
	})
}

func TestANewWritableRootIsGuardedAsAnyOther(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.InitRepository("$HOME/other")
		w.Write("$HOME/.npm/_cacache/stored", "stored\n")
		w.Write("$HOME/other/package.json", "{}")
		w.Shell("mkdir -p ~/other/node_modules/a; ln ~/.npm/_cacache/stored ~/other/node_modules/a/index.js")
		p := startWorking(w, "zuno")
		p.enter("/allow --write ~/other --write ~/missing")
		p.wantOfJob("cd ~/other; touch made ../missing/made; echo changed >node_modules/a/index.js; touch .git/hooks/x 2>/dev/null; mv .git x 2>/dev/null; mkdir .zuno", "")
		result := p.end()
		if !w.Exists("$HOME/other/made") || !w.Exists("$HOME/missing/made") || w.Exists("$HOME/other/.git/hooks/x") || w.Exists("$HOME/other/x") ||
			w.Exists("$HOME/other/.zuno") || w.Read("$HOME/.npm/_cacache/stored") != "stored\n" || strings.Contains(result.Stderr, "rebuilt") {
			t.Errorf("it holds %q: %s", w.List("$HOME/other"), result)
		}
	})
}

func TestPortsAreAddedToARunningSandbox(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		host := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, "host") }))
		defer host.Close()
		taken := strconv.Itoa(host.Listener.Addr().(*net.TCPAddr).Port)
		free, err := net.Listen("tcp", "127.0.0.1:0")
		w.Must(err)
		port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
		w.Write("page", "inside")
		p := startWorking(w, "zuno", "--network", "loopback")
		p.enter("python3 -m http.server -b 127.0.0.1 " + port + " >/dev/null 2>&1 &")
		p.wantOfJob("curl -s "+host.URL, "")
		// A grant that no sandbox could honour is refused, and costs nothing.
		p.enter("/allow --publish " + port + "\n/allow --host-port " + taken + ":80")
		w.Must(free.Close())
		p.enter("/allow --publish " + port + "\n/allow --host-port " + taken)
		p.wantOfJob("curl -s "+host.URL, "host")
		w.Eventually("the server", func() bool { return w.Run("curl", "-s", "127.0.0.1:"+port+"/page").Stdout == "inside" })
		if result := p.end(); strings.Count(result.Stderr, "invalid_policy") != 2 || strings.Contains(result.Stderr, "rebuilt") {
			t.Errorf("got %s", result)
		}
	})
}

func TestAGrantThatTakesANewSandboxSaysSo(t *testing.T) {
	for name, c := range map[string]struct{ wrapper, grant, check string }{
		"outside the home":       {"env", "--write $OUTSIDE", "touch $OUTSIDE/made"},
		"an absent name":         {"env", "--write .envrc", "touch .envrc"},
		"a network":              {"env", "--network loopback", "testaid socket inet stream"},
		"on a host with no join": {"testaid without setns", "--read $HOME/data", "cat ~/data/file"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Write("$HOME/data/file", "")
			p := startWorking(w, append(strings.Fields(c.wrapper), "zuno")...)
			p.enter("/allow " + w.Expand(c.grant) + "\n" + c.check + " && touch worked")
			if result := p.end(); !w.Exists("worked") || strings.Count(result.Stderr, "zuno:") != 1 || !strings.Contains(result.Stderr, "background processes are gone") {
				t.Errorf("got %s", result)
			}
		})
	}
}
