package realwork

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// The registry has no packages. What counts is that each tool asks it, and with which credential.
func TestAPrivateRegistryIsStillTheOneUsed(t *testing.T) {
	for tool, c := range map[string]struct{ file, settings, script string }{
		"npm":     {".npmrc", "registry=http://HOST/\n//HOST/:_authToken=SECRET\n", "npm view --no-update-notifier --fetch-retries 0 word"},
		"python3": {".config/pip/pip.conf", "[global]\nindex-url = http://me:SECRET@HOST/simple\n", "python3 -m venv --without-pip v; PYTHONPATH=$(python3 -c 'import ensurepip as e, glob; print(*glob.glob(\"/usr/share/python-wheels/pip-*\") or glob.glob(e.__path__[0] + \"/_bundled/pip-*\"))') v/bin/python -m pip download word"},
		"cargo": {
			".cargo/config.toml", "[source.crates-io]\nreplace-with = \"own\"\n[registries.own]\nindex = \"sparse+http://HOST/\"\ntoken = \"SECRET\"\n",
			"cargo init -q --name app --vcs none; echo 'word = \"1\"' >> Cargo.toml; cargo fetch",
		},
		"mvn": {
			".m2/settings.xml", "<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>http://HOST/</url></mirror></mirrors>" +
				"<servers><server><id>own</id><username>me</username><password>SECRET</password></server></servers></settings>",
			"mvn -B -q a:word:1:run",
		},
	} {
		t.Run(tool, func(t *testing.T) {
			w, asked := callersWorld(t, tool), make(chan string, 100)
			server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
				_, password, _ := r.BasicAuth()
				asked <- password + r.Header.Get("Authorization")
				http.NotFound(reply, r)
			}))
			defer server.Close()
			w.Write("package.json", "{}")
			w.Env["MAVEN_OPTS"] = "-XX:TieredStopAtLevel=1 -Duser.home=" + w.Home // Java ignores $HOME
			host := server.Listener.Addr().String()
			w.Write("$HOME/"+c.file, strings.NewReplacer("HOST", host, "SECRET", h.Canary).Replace(c.settings))
			output := confined(w, "("+c.script+") 2>&1 || true; cat ~/"+c.file, "--host-port", host[len("127.0.0.1:"):])
			if len(asked) == 0 {
				t.Fatalf("the registry was never asked:\n%s", output)
			}
			for len(asked) > 0 {
				output += <-asked
			}
			h.WantNotIn(w.T, output, h.Canary)
		})
	}
}
