package secrets

import (
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// gitServer asks for a login, as forges do.
func gitServer(w *h.World) http.Handler {
	w.Shell(`cd "$OUTSIDE"; git init -q --bare -b main r.git; git -C r.git config http.receivepack true`)
	git, err := exec.LookPath("git")
	w.Must(err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + w.Outside, "GIT_HTTP_EXPORT_ALL=1"}}
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != value {
			out.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.TransferEncoding = nil // which package cgi refuses
		backend.ServeHTTP(out, r)
	})
}

func TestRealClientsNeedNoSetUp(t *testing.T) {
	for name, script := range map[string]string{
		"curl":          `test "$(curl -fsS -H "Authorization: Bearer $THING" -o /dev/null -w '%{http_version}' https://$HOST/)" = 2`,
		"curl by SOCKS": `curl -fsS --http1.1 -x "socks5h://${HTTPS_PROXY#http://}" -u "me:$THING" https://$HOST/`,
		"git": `cd /tmp; git clone -q "https://me:$THING@$HOST/r.git" one; head -c 2000000 /dev/urandom >one/big
			git -C one add big; git -C one commit -qm big; git -C one push -q origin HEAD:main
			git clone -q "https://me:$THING@$HOST/r.git" two; cmp one/big two/big`,
		// Python 3.13 is this strict by default.
		"python": `python3 -c 'import os, ssl, urllib.request as u
c = ssl.create_default_context(); c.verify_flags |= ssl.VERIFY_X509_STRICT
u.urlopen(u.Request("https://" + os.environ["HOST"], headers={"X-Key": os.environ["THING"]}), context=c).read()'`,
		// Before 22.21, Node's own clients ignore a proxy. npm's does not.
		"node": `if node -e 'process.exit(+!process.allowedNodeEnvironmentFlags.has("--use-env-proxy"))' || [[ $HOST = localhost:* ]]
			then node -e 'fetch("https://" + process.env.HOST, {headers: {"X-Key": process.env.THING}}).then(r => process.exit(+!r.ok))'
			else npm ping --registry "https://$HOST/" "--//$HOST/:_authToken=$THING" --fetch-retries 0 --no-update-notifier; fi`,
		"go": `./self ` + fetchArgument + ` "https://$HOST/?key=$THING"`,
	} {
		for _, route := range []string{"direct", "upstream", "localhost"} {
			t.Run(name+"/"+route, func(t *testing.T) {
				t.Parallel()
				h.NeedRoot(t)
				// As the caller, since toolchains may be in a home that only it can read.
				w := h.NewWorld(t, h.User{})
				w.Env["PATH"] += ":" + os.Getenv("PATH")
				var handler http.Handler
				switch name {
				case "git":
					handler = gitServer(w)
				case "go":
					self, err := os.ReadFile("/proc/self/exe")
					w.Must(err)
					w.Must(os.WriteFile(w.Path("self"), self, 0o755))
				}
				api, names, flags := newSite(w, prepare(w), handler), "", ""
				switch route {
				case "direct":
					w.Env["HOST"], names, flags = "api.test:"+api.port, "api.test", " --allow-domain 127.0.0.1:"+api.port
				case "upstream":
					w.Env["HOST"] = "api.test"
					useUpstream(w, map[string]*site{"api.test:443": api})
				case "localhost":
					w.Env["HOST"] = "localhost:" + api.port
				}
				runWithHosts(w, names, "--secret THING@"+w.Env["HOST"]+flags, script).WantCode(0)
				if _, withValue := api.counts(); withValue == 0 {
					t.Errorf("the server never got the value: %q", api.seen)
				}
			})
		}
	}
}

func TestADownloadResumesInTheMiddleOfAnEcho(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		filler := strings.Repeat("0123456789", 100_000)
		api := newSite(w, prepare(w), http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			http.ServeContent(out, r, "log.txt", time.Time{}, strings.NewReader(filler+r.Header.Get("X-Key")+filler))
		}))
		run(w, "--secret THING@localhost:"+api.port, `get() { curl -fsS -H "X-Key: $THING" "$@" https://localhost:`+api.port+`/; }
			get -o whole; get -r 0-1000015 -o parts; get -C - -o parts; cmp whole parts; grep -cF "$THING" parts`).Want(0, "1\n")
		api.want(w, 3, 3)
	})
}

func TestTheValueGoesNowhereElse(t *testing.T) {
	const curl = `curl -sS -o /dev/null -w '%{http_code} ' -H "X-Key: $THING" `
	for name, c := range map[string]struct {
		script, want       string
		withValue, without int // requests to api.test:443, and to the other servers
	}{
		"control":           {curl + `https://api.test/`, "200 ", 1, 0},
		"another host":      {curl + `https://other.test/`, "200 ", 0, 1},
		"another port":      {curl + `https://api.test:8443/`, "200 ", 0, 1},
		"a redirect":        {curl + `-L https://api.test/?to=https://other.test/`, "200 ", 1, 1},
		"a port's redirect": {curl + `-L https://api.test/?to=https://api.test:8443/`, "200 ", 1, 1},
		"Host":              {curl + `-H 'Host: other.test' https://api.test/`, "421 ", 0, 0},
		"Host elsewhere":    {curl + `-H 'Host: api.test' https://other.test/`, "200 ", 0, 1},
		"a whole URL":       {curl + `--http1.1 --request-target https://other.test/ https://api.test/`, "421 ", 0, 0},
		"SNI":               {curl + `-k --connect-to other.test:443:api.test:443 -H 'Host: api.test' https://other.test/`, "421 ", 0, 0},
		"SNI elsewhere":     {curl + `--connect-to api.test:443:other.test:443 https://api.test/`, "200 ", 0, 1},
		"a reused connection": {
			curl + `https://api.test/ --next -sS -o /dev/null -w '%{http_code} %{num_connects}' -H "X-Key: $THING" -H 'Host: other.test' https://api.test/`,
			"200 421 0", 1, 0,
		},
		"plain HTTP":             {curl + `http://api.test/`, "200 ", 0, 1},
		"plain HTTP in a tunnel": {curl + `-p http://api.test/`, "200 ", 0, 1},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			certificate := prepare(w)
			api, other, plain := newSite(w, certificate, nil), newSite(w, certificate, nil), newSite(w, nil, nil)
			useUpstream(w, map[string]*site{"api.test:443": api, "api.test:8443": other, "other.test:443": other, "api.test:80": plain})
			result := runWithHosts(w, "", "--secret THING@api.test --allow-domain other.test --allow-domain api.test:8443", c.script).WantCode(0)
			if result.Stdout != c.want {
				t.Errorf("want %q, got %s", c.want, result)
			}
			api.want(w, c.withValue, c.withValue)
			if strings.HasPrefix(name, "plain") {
				other = plain
			}
			other.want(w, c.without, 0)
		})
	}
}

func TestAServerThatFailsVerificationGetsNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		trusted := prepare(w)
		unknown, misnamed := newSite(w, selfSigned(w, "localhost"), nil), newSite(w, trusted, nil)
		for host, s := range map[string]*site{"localhost": unknown, "127.0.0.1": misnamed} {
			address := host + ":" + s.port
			result := run(w, "--secret THING@"+address, `curl -kfsS -H "X-Key: $THING" https://`+address).WantCode(22)
			if s.want(w, 0, 0); !strings.Contains(result.Line("zuno: hint: "), "its certificate cannot be verified") {
				t.Errorf("want a hint, got %s", result)
			}
		}
	})
}

func TestPlainHTTPGetsASecretOnlyOnLoopback(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		prepare(w)
		local := newSite(w, nil, nil)
		for _, options := range []string{"", "--noproxy ''", "--noproxy '' -p"} {
			run(w, "--secret THING@localhost:"+local.port, `curl -sS `+options+` -H "X-Key: $THING" http://localhost:`+local.port+` | grep -cF "$THING"`).Want(0, "1\n")
		}
		local.want(w, 3, 3)
		for _, options := range []string{"", "-p"} {
			remote := newSite(w, nil, nil)
			useUpstream(w, map[string]*site{"api.test:80": remote})
			result := runWithHosts(w, "", "--secret THING@api.test:80", `curl -sS `+options+` -H "X-Key: $THING" http://api.test/; false`)
			if remote.want(w, 1, 0); !strings.Contains(result.Line("zuno: hint: "), "plain HTTP gets one only on loopback") {
				t.Errorf("want a hint, got %s", result)
			}
		}
	})
}

func TestTheHostsAddressIsChecked(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := newSite(w, prepare(w), nil)
		result := runWithHosts(w, "api.test", "--secret THING@api.test:"+api.port, `curl -fsS -H "X-Key: $THING" https://api.test:`+api.port).WantCode(22)
		if api.want(w, 0, 0); !strings.Contains(result.Line("zuno: hint: "), "--allow-domain 127.0.0.1:"+api.port) {
			t.Errorf("want a hint, got %s", result)
		}
	})
}
