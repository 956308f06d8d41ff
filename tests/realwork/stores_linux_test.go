package realwork

import (
	"fmt"
	"hash/fnv"
	"math"
	"strconv"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestAStoreIsFoundWhereItsVariablePutsIt(t *testing.T) {
	for _, c := range []struct{ variable, file, inside, marker string }{
		{"GOPATH", "bin/tool", "$GOPATH/bin/tool", ""},
		{"XDG_CACHE_HOME", "ms-playwright/browser/program", "$XDG_CACHE_HOME/ms-playwright/browser/program", ""},
		{"PLAYWRIGHT_BROWSERS_PATH", "browser/program", "$PLAYWRIGHT_BROWSERS_PATH/browser/program", ""},
		{"HF_HOME", "hub/model/weights", "$HF_HUB_CACHE/model/weights", ""},
		{"PIP_CACHE_DIR", "http-v2/a/b", "$PIP_CACHE_DIR/http-v2/a/b", "setup.py"},
		{"NPM_CONFIG_CACHE", "_cacache/content-v2/a", "$npm_config_cache/_cacache/content-v2/a", "package.json"},
		{"GRADLE_USER_HOME", "caches/modules-2/a", "$GRADLE_RO_DEP_CACHE/modules-2/a", ""},
	} {
		h.EachNamed(t, c.variable, func(_ *testing.T, w *h.World) {
			w.Env[c.variable] = w.Path("$HOME/data/moved")
			files{"$HOME/data/moved/" + c.file: "downloaded\n", "$HOME/data/moved/token": h.Canary, "$HOME/data/notes": h.Canary}.write(w)
			if c.marker != "" {
				w.Write(c.marker, `{"dependencies": {}}`)
			}
			output := confined(w, `cat "`+c.inside+`" ~/data/notes || true; ! (echo >>"`+c.inside+`")`)
			h.WantIn(w.T, output, "downloaded\n")
			h.WantNotIn(w.T, output, h.Canary)
		})
	}
}

func TestAStoreShowsNothingBesideItsDownloads(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		for _, name := range []string{".npm/_logs/log", ".gradle/daemon/log", ".cargo/notes", ".dotnet/corefx/key", ".cache/huggingface/token", ".cache/other/token", "go/src/project/.env", "papers/draft"} {
			w.Write("$HOME/"+name, h.Canary)
		}
		w.Shell("cd; mkdir -p .npm/_cacache .gradle/caches/modules-2 .cargo/registry .cache/huggingface/hub go/pkg/mod")
		// A project's settings cannot name a store.
		w.Write("go.env", "GOMODCACHE="+w.Home+"/papers\n")
		w.Env["GOENV"], w.Env["DOTNET_ROOT"] = w.Path("go.env"), w.Path("$HOME/.dotnet")
		const search = "grep -Rhs " + h.Canary + " ~ || true"
		h.WantNotIn(w.T, confined(w, search), h.Canary)
		h.WantIn(w.T, w.Shell(search), h.Canary)
	})
}

// The first release made no home, and filled the cache with absolute links.
func TestACacheOfTheFirstReleaseIsUsed(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		digest := fnv.New64a()
		_, _ = digest.Write([]byte(w.Workspace))
		dir := w.Path("$HOME/.cache/zuno/" + strconv.FormatUint(digest.Sum64(), 16))
		w.Write(dir+"/workspace", w.Workspace)
		w.Write(dir+"/data/go-build/result", "$GOCACHE/result\n")
		want, script := "$GOCACHE/result\n", `cat "$GOCACHE/result"`
		for _, link := range [][3]string{
			{"$GOMODCACHE/cache/download/m/@v/v1.zip", "go/pkg/mod/cache/download/m/@v/v1.zip", "go/pkg/mod/cache/download/m/@v/v1.zip"},
			{"$GOPATH/bin/tool", "go/bin/tool", "go/bin/tool"},
			{"$CARGO_HOME/config.toml", "cargo/config.toml", ".cargo/config.toml"},
			{"$CARGO_HOME/bin/tool", "cargo/bin/tool", ".cargo/bin/tool"},
			{"$CARGO_HOME/registry/cache/r/a.crate", "cargo/registry/cache/r/a.crate", ".cargo/registry/cache/r/a.crate"},
			{"$npm_config_cache/_cacache/content-v2/a", "npm/_cacache/content-v2/a", ".npm/_cacache/content-v2/a"},
			{"$PIP_CACHE_DIR/wheels/a", "pip/wheels/a", ".cache/pip/wheels/a"},
			{"${MAVEN_OPTS#*=}/a/a.jar", "maven/a/a.jar", ".m2/repository/a/a.jar"},
			{"$XDG_CACHE_HOME/huggingface/hub/model", "huggingface/hub/model", ".cache/huggingface/hub/model"},
			{"$XDG_CACHE_HOME/node/corepack/v1/pnpm/9", "node/corepack/v1/pnpm/9", ".cache/node/corepack/v1/pnpm/9"},
			{"$XDG_CACHE_HOME/torch/hub/checkpoints/a", "torch/hub/checkpoints/a", ".cache/torch/hub/checkpoints/a"},
		} {
			w.Write("$HOME/"+link[2], link[0]+"\n")
			w.Shell(fmt.Sprintf(`cd %q; mkdir -p "$(dirname %[2]q)"; ln -s ~/%[3]q %[2]q`, dir+"/data", link[1], link[2]))
			want, script = want+link[0]+"\n", script+` "`+link[0]+`"`
		}
		run(w, script).Want(0, want)
	})
}

func TestListCountsTheDisk(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		run(w, `for dir in ~/.tool "$XDG_CACHE_HOME/tool"; do mkdir "$dir"; cd "$dir"
			mkdir $(seq 200); ln -s $(seq -f "/%0100g" 200) .; head -c 1M /dev/zero >file; ln file twin; truncate -s 1G sparse; done`).Want(0, "")
		number := func(output string) float64 {
			value, err := strconv.ParseFloat(strings.Fields(output)[0], 64)
			w.Must(err)
			return value
		}
		listed, used := number(w.Shell("zuno cache list")), number(w.Shell("du -sk ~/.cache/zuno/*"))/1024
		if math.Abs(listed-used) > used/20 {
			t.Errorf("it lists %.1f MiB, and du counts %.1f", listed, used)
		}
		if w.Run("zuno", "cache", "clean").WantCode(0); len(w.List("$HOME/.cache/zuno")) > 0 {
			t.Errorf("it left %q", w.List("$HOME/.cache/zuno"))
		}
	})
}
