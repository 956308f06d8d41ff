package proxy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == ownServerArgument {
		callOwnServer()
		return
	}
	os.Exit(h.Main(m))
}

// site is a server on the host. It echoes a request's body, or says hello.
type site struct {
	address, port string
	hits          atomic.Int64
}

func newSite(w *h.World) *site {
	s := new(site)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		switch body, _ := io.ReadAll(r.Body); {
		case r.URL.Query().Has("to"):
			http.Redirect(out, r, r.URL.Query().Get("to"), http.StatusFound)
		case r.Header.Get("Upgrade") != "":
			conn, stream, _ := http.NewResponseController(out).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching\r\nUpgrade: echo\r\nConnection: Upgrade\r\n\r\n")
			all, _ := io.ReadAll(stream) // so the answer follows a half-close
			_, _ = conn.Write(all)
			_ = conn.Close()
		case len(body) > 0:
			_, _ = out.Write(body)
		default:
			_, _ = io.WriteString(out, "hello")
		}
	}))
	w.T.Cleanup(server.Close)
	s.address = server.Listener.Addr().String()
	_, s.port, _ = net.SplitHostPort(s.address)
	return s
}

func command(flags, script string) []string {
	return append(append([]string{"zuno", "run"}, strings.Fields(flags)...), "--", "bash", "-ec", script)
}

func run(w *h.World, flags, script string) h.Result { return w.Run(command(flags, script)...) }

func TestEachProtocolRefusesAndExplains(t *testing.T) {
	for name, options := range map[string]string{"http": "", "connect": "-p", "socks5": "-x socks5h://${ALL_PROXY#http://}"} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			listed, other := newSite(w), newSite(w)
			flags, curl := "--allow-domain "+listed.address, `curl -fsSL --noproxy "" `+options
			run(w, flags, curl+" "+listed.address+" "+listed.address).Want(0, "hellohello")
			run(w, flags, "head -c 3000000 /dev/urandom >big; "+curl+" -T - "+listed.address+" <big | cmp - big").Want(0, "")

			redirect := curl + " " + listed.address + "/?to=http://" + other.address
			refused := run(w, flags, redirect+" || "+redirect)
			_, cure, _ := strings.Cut(refused.Line("zuno: hint: the sandbox refused to connect to "+other.address), " with ")
			if refused.Code == 0 || other.hits.Load() != 0 || cure != "--allow-domain "+other.address+"\n" {
				t.Fatalf("%d hits after %s", other.hits.Load(), refused)
			}
			if log := w.Shell(`cat "$XDG_STATE_HOME"/zuno/*.jsonl`); strings.Count(log, `"target":"`+other.address+`"`) != 1 {
				t.Errorf("want one record of the refusal in %s", log)
			}
			run(w, flags+" "+cure, redirect).Want(0, "hello")
			if failed := run(w, flags, curl+" "+listed.address+"; exit 3"); failed.Code != 3 || failed.Stderr != "" {
				t.Errorf("want no hint, got %s", failed)
			}
		})
	}
}

func TestNoWayRoundTheProxy(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		s := newSite(w)
		direct, proxied := "curl -fsS "+s.address, `curl -fsS --noproxy "" `+s.address
		for _, flags := range []string{"--allow-domain a.invalid", "--network allow --allow-domain a.invalid", "--network allow --deny-domain " + s.address} {
			if result := run(w, flags, direct+" || "+proxied); result.Code == 0 || s.hits.Load() != 0 {
				t.Errorf("reached the server: %s", result)
			}
		}
		run(w, "--network allow", direct).Want(0, "hello")
		run(w, "--allow-domain "+s.address, direct).Want(0, "hello")
		run(w, "--network deny --allow-domain a.invalid", "true").WantRefusal("invalid_config")
		run(w, "--allow-domain https://a.invalid", "true").WantRefusal("invalid_config")
		w.Env["HTTPS_PROXY"] = "http://user:" + h.Canary + "@" + s.address
		w.Env["PIP_PROXY"] = w.Env["HTTPS_PROXY"]
		if env := run(w, "--pass-env * --allow-domain a.invalid", "env").WantCode(0); strings.Contains(env.Stdout, h.Canary) {
			t.Errorf("the upstream proxy's password is in %s", env)
		}
	})
}

func TestUpgradeAndHalfClose(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		s := newSite(w)
		w.Write("client.py", `import os, socket, sys
s = socket.create_connection(("127.0.0.1", int(os.environ["HTTP_PROXY"].split(":")[2])))
s.sendall(b"GET http://%s/ HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\nping" % sys.argv[1].encode())
s.shutdown(socket.SHUT_WR)
print(s.makefile().read().split()[-1])`)
		run(w, "--allow-domain "+s.address, "python3 client.py "+s.address).Want(0, "ping\n")
	})
}

func TestHostPort(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		s := newSite(w)
		run(w, "--host-port "+s.port+":5000", "curl -fsS 127.0.0.1:5000; ! curl -s "+s.address).Want(0, "hello")
		run(w, "--host-port "+s.port+":5000", `printf 'GET / HTTP/1.0\r\n\r\n' >/dev/tcp/127.0.0.1/5000`).Want(0, "")
		w.Eventually("what was sent just before the exit", func() bool { return s.hits.Load() == 2 })
		run(w, "--publish "+s.port, "true").WantRefusal("invalid_policy")
		run(w, "--host-port 0", "true").WantRefusal("invalid_config")
	})
}

func TestPublish(t *testing.T) {
	for _, bind := range []string{"127.0.0.1", "localhost"} {
		h.EachNamed(t, bind, func(_ *testing.T, w *h.World) {
			free, err := net.Listen("tcp", "127.0.0.1:0")
			w.Must(err)
			w.Must(free.Close())
			w.Write("server.js", `const s = require("http").createServer((_, out) => { out.end("inside"); s.close() })
s.listen(3000, process.argv[2], () => console.log("listening"))`)
			server := w.Start(w.Command(command(fmt.Sprintf("--publish %d:3000", free.Addr().(*net.TCPAddr).Port), "node server.js "+bind)...))
			server.Expect("listening")
			w.Run("curl", "-fsS", free.Addr().String()).Want(0, "inside")
			server.Wait().WantCode(0)
		})
	}
}

func TestOwnServersAreReachedDirectly(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("both.js", `const s = require("http").createServer((_, out) => out.end("own"))
s.listen(0, "127.0.0.1", async () => { console.log(await (await fetch("http://127.0.0.1:" + s.address().port)).text()); process.exit() })`)
		for _, flags := range []string{"--network loopback", "--allow-domain a.invalid"} {
			run(w, flags, "node --no-warnings both.js").Want(0, "own\n")
		}
	})
}

func serveOnIPv6Loopback(t *testing.T) (address string) {
	listener, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, "hello") })}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

func TestHostPortFindsAServerOnIPv6Loopback(t *testing.T) {
	_, port, _ := net.SplitHostPort(serveOnIPv6Loopback(t))
	h.Each(t, func(_ *testing.T, w *h.World) {
		run(w, "--host-port "+port, "curl -fsS localhost:"+port+" 127.0.0.1:"+port+" '[::1]:"+port+"'").Want(0, "hellohellohello")
		run(w, "--allow-domain 127.0.0.1:"+port, "! curl -s localhost:"+port).Want(0, "")
	})
}
