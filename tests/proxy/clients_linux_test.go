package proxy

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// registryName is in the test certificate, and in a private /etc/hosts. Go's
// client never sends a loopback address to a proxy, so a name is needed.
const registryName = "example.com"

// privateNames leaves the resolver with that file alone.
const privateNames = `mount --bind "$OUTSIDE/hosts" /etc/hosts; mount --bind "$OUTSIDE/nsswitch.conf" /etc/nsswitch.conf`

const packages = `cd "$OUTSIDE"; mkdir -p www/3/d package dep-1.0.0/src
git init -q source; git -C source commit -q --allow-empty -m first
git clone -q --bare source www/dep.git; git -C www/dep.git update-server-info
echo '{"name": "dep", "version": "1.0.0"}' >package/package.json; tar czf www/dep.tgz package
printf '[package]\nname = "dep"\nversion = "1.0.0"\n' >dep-1.0.0/Cargo.toml; touch dep-1.0.0/src/lib.rs; tar czf www/dep.crate dep-1.0.0`

func zipOf(w *h.World, files map[string]string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range files {
		file, err := archive.Create(name)
		w.Must(err)
		_, err = io.WriteString(file, content)
		w.Must(err)
	}
	w.Must(archive.Close())
	return data.String()
}

// serveRegistry offers one package to each client at $URL, and returns its port.
func serveRegistry(w *h.World, scheme string) string {
	server := httptest.NewUnstartedServer(http.FileServer(http.Dir(w.Path("$OUTSIDE/www"))))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if scheme == "https" {
		server.StartTLS()
		w.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		for name := range strings.FieldsSeq("SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO npm_config_cafile PIP_CERT CARGO_HTTP_CAINFO") {
			w.Env[name] = w.Path("ca.pem")
		}
	} else {
		server.Start()
	}
	w.T.Cleanup(server.Close)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	w.Env["URL"] = scheme + "://" + registryName + ":" + port
	w.Shell(packages)
	for name, content := range map[string]string{
		"hosts":                       "127.0.0.1 localhost " + registryName + "\n",
		"nsswitch.conf":               "passwd: files\ngroup: files\nhosts: files\n",
		"www/d.test/m/@v/v1.0.0.mod":  "module d.test/m\n",
		"www/d.test/m/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"www/d.test/m/@v/v1.0.0.zip":  zipOf(w, map[string]string{"d.test/m@v1.0.0/go.mod": "module d.test/m\n"}),
		"www/dep-1.0-py3-none-any.whl": zipOf(w, map[string]string{
			"dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n", "dep-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\n",
		}),
		"www/config.json": w.Expand(`{"dl": "$URL/{crate}.crate"}`),
		"www/3/d/dep":     fmt.Sprintf(`{"name":"dep","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(w.Read("$OUTSIDE/www/dep.crate")))),
	} {
		w.Write("$OUTSIDE/"+name, content)
	}
	return port
}

const useSOCKS = `for name in HTTPS_PROXY https_proxy ALL_PROXY all_proxy CARGO_HTTP_PROXY npm_config_proxy npm_config_https_proxy; do export $name=socks5h://${HTTP_PROXY#http://}; done; `

func TestRealClients(t *testing.T) {
	for name, script := range map[string]string{
		"curl": "curl -fsS $URL/dep.tgz | tar tz",
		"git":  "git clone -q $URL/dep.git",
		"go":   "GOPROXY=$URL GOSUMDB=off GOTOOLCHAIN=local GOFLAGS=-modcacherw go mod download d.test/m@v1.0.0",
		"npm":  "npm install --registry $URL --fetch-retries 0 --no-audit --no-fund --no-update-notifier $URL/dep.tgz; test -d node_modules/dep",
		"pip": `python3 -c 'import ensurepip; ensurepip._run_pip(["download", "--no-index", "--retries=0", "--disable-pip-version-check", "'$URL'/dep-1.0-py3-none-any.whl"],
			__import__("glob").glob("/usr/share/python-wheels/pip*") + __import__("glob").glob(ensurepip.__path__[0] + "/_bundled/pip*"))'; ls dep-*.whl`,
		"cargo": `mkdir -p src; touch src/lib.rs
			printf '[package]\nname = "a"\nversion = "1.0.0"\n[workspace]\n[dependencies]\ndep = { version = "1", registry = "t" }\n' >Cargo.toml
			CARGO_NET_RETRY=0 CARGO_REGISTRIES_T_INDEX=sparse+$URL/ cargo fetch`,
	} {
		for _, route := range []string{"http", "https", "socks5"} {
			scheme, script := route, script
			if route == "socks5" {
				if name == "pip" { // pip needs an extra package for it
					continue
				}
				scheme, script = "https", useSOCKS+script
			}
			t.Run(name+" over "+route, func(t *testing.T) {
				t.Parallel()
				h.NeedRoot(t)
				// As the caller, since toolchains may be in a home that only it can read.
				w := h.NewWorld(t, h.User{})
				w.Env["PATH"] += ":" + os.Getenv("PATH")
				w.Env["RUSTUP_HOME"], w.Env["RUSTUP_AUTO_INSTALL"] = os.ExpandEnv("$HOME/.rustup"), "0"
				port := serveRegistry(w, scheme)
				try := func(flags string) h.Result {
					return w.Start(w.CommandOnHost(privateNames, command("--allow-domain 127.0.0.1:"+port+flags, script)...)).Wait()
				}
				cure := " --allow-domain " + registryName + ":" + port
				if refused := try(""); refused.Code == 0 || !strings.HasSuffix(refused.Line("zuno: hint: "), cure+"\n") {
					t.Fatalf("want a hint of%s, got %s", cure, refused)
				}
				try(cure).WantCode(0)
			})
		}
	}
}

func TestGoHTTPTestOnLoopback(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		self, err := os.ReadFile("/proc/self/exe")
		w.Must(err)
		w.Must(os.WriteFile(w.Path("self"), self, 0o755))
		run(w, "--network loopback", "./self "+ownServerArgument).Want(0, "404 Not Found")
	})
}

// ownServerArgument has this program call a server of its own, in place of testing.
const ownServerArgument = "own-server"

func callOwnServer() {
	server := httptest.NewServer(http.NotFoundHandler())
	response, err := http.Get(server.URL)
	if err != nil {
		log.Fatal(err)
	}
	_ = response.Body.Close()
	fmt.Print(response.Status)
}
