package realwork

import (
	"archive/zip"
	"bytes"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func zipped(w *h.World, content files) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, text := range content {
		file, err := archive.Create(name)
		w.Must(err)
		_, err = file.Write([]byte(text))
		w.Must(err)
	}
	w.Must(archive.Close())
	return packed.String()
}

// downloadGoModule has the host download a dependency of the workspace, from a proxy that then goes.
func downloadGoModule(w *h.World) {
	const versions, goMod = "$OUTSIDE/proxy/example.test/!dep/@v/", "module example.test/Dep\n"
	files{
		versions + "list": "v1.0.0\n", versions + "v1.0.0.mod": goMod, versions + "v1.0.0.info": `{"Version":"v1.0.0"}`,
		versions + "v1.0.0.zip": zipped(w, files{
			"example.test/Dep@v1.0.0/go.mod": goMod,
			"example.test/Dep@v1.0.0/dep.go": "package dep\nconst Word = \"downloaded\"\n",
		}),
		"go.mod":     "module example.test/app\ngo 1.21\n",
		"lib/lib.go": "package lib\nimport dep \"example.test/Dep\"\nconst Word = dep.Word\n",
	}.write(w)
	onHost(w, `GOPROXY="file://$OUTSIDE/proxy" GOSUMDB=off go mod tidy; rm -r "$OUTSIDE/proxy"`)
}

// The standard library is slow to compile, so one test does all that needs it, as one user.
func TestGoBuildAndTest(t *testing.T) {
	w := callersWorld(t, "go")
	files{
		"go.mod":       "module example.test/app\ngo 1.21\n",
		"main.go":      "package main\nfunc main() { println(\"built\") }\n",
		"main_test.go": "package main\nimport \"testing\"\nfunc TestIt(t *testing.T) { t.TempDir() }\n",
	}.write(w)
	h.WantIn(w.T, confined(w, "go build -v && ./app && go test -vet=off"), "runtime\n", "built\n", "PASS")
	h.WantNotIn(w.T, confined(w, "rm app; go build -v"), "runtime")

	downloadGoModule(w)
	w.Write("main.go", "package main\nimport \"example.test/app/lib\"\nfunc main() { println(lib.Word) }\n")
	h.WantIn(w.T, twiceAtOnce(w, `go build -o "$0" && echo "$0 has $("./$0" 2>&1)"`), "one has downloaded\n", "two has downloaded\n")
	h.WantIn(w.T, confined(w, "go test -vet=off"), "PASS")
}

func TestGoModulesOffline(t *testing.T) {
	for name, setUp := range map[string]string{
		"default":    "true",
		"GOMODCACHE": `go env -w "GOMODCACHE=$HOME/my modules, 100%" GOFLAGS=-mod=mod`,
		"GOPATH":     `go env -w "GOPATH=$HOME/elsewhere" GOPRIVATE=example.test GONOPROXY=none GOPROXY=off`,
	} {
		t.Run(name, func(t *testing.T) {
			withTools(t, []string{"go"}, func(t *testing.T, w *h.World) {
				onHost(w, setUp)
				downloadGoModule(w)
				confined(w, "go build ./lib", "--sandbox", "read-only")
				confined(w, "GOPROXY=off go build ./lib")
				// Wherever a module could come from outside, the checksum database is asked.
				confined(w, `test -z "$GONOSUMDB"`, "--network", "allow")
				w.Run("zuno", "cache", "clean").WantCode(0)
				confined(w, `rm go.sum; echo "module example.test/app" >go.mod`, "--caches", "none")
				confined(w, "go mod tidy; go build ./lib")
				h.WantIn(w.T, w.Read("go.sum"), "example.test/Dep v1.0.0 h1:")
			})
		})
	}
}

func TestAProjectThatTheScriptEntersIsSeeded(t *testing.T) {
	withTools(t, []string{"go"}, func(_ *testing.T, w *h.World) {
		downloadGoModule(w)
		onHost(w, "mkdir api; mv go.mod go.sum lib api")
		confined(w, "cd api && GOPROXY=off go build ./lib")
	})
}
