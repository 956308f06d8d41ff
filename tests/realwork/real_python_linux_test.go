//go:build realtools

package realwork

import (
	"crypto/sha256"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// withIndex names an index of Python packages in the settings of pip and uv.
func withIndex(t *testing.T, w *h.World) *httptest.Server {
	t.Helper()
	server := registry(t, func(string) files {
		served := files{}
		for _, name := range []string{"one", "two", "three"} {
			file := name + "-1.0-py3-none-any.whl"
			served["/"+file], served["/simple/"+name+"/"] = pythonWheel(w, name), `<!DOCTYPE html><a href="/`+file+`">`+file+`</a>`
		}
		// pipx installs pip first.
		pip := strings.TrimSpace(w.Shell(`ls "$TOOLS"/conda/lib/python3.12/ensurepip/_bundled/pip-*`))
		served["/"+filepath.Base(pip)], served["/simple/pip/"] = w.Read(pip), `<!DOCTYPE html><a href="/`+filepath.Base(pip)+`">`+filepath.Base(pip)+`</a>`
		return served
	})
	files{
		"$HOME/.config/pip/pip.conf": "[global]\ndisable-pip-version-check = true\nindex-url = " + server.URL + "/simple\n",
		"$HOME/.config/uv/uv.toml":   "index-url = \"" + server.URL + "/simple\"\n",
	}.write(w)
	return server
}

func TestRealUV(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		server := withIndex(t, w)
		inLocalBin(w, "$TOOLS/conda/bin/uv")
		inLocalBin(w, "$TOOLS/conda/bin/uvx")
		place(w, "$TOOLS/conda", "$HOME/.local/share/uv/python/cpython-3.12.0-linux-x86_64-gnu")
		h.WantIn(w.T, online(w, "uvx one"), "downloaded")

		onHost(w, "uv tool install three; uv init -q --bare --name app; uv add two")
		wantOwnCopy(w, ".venv/lib/*/site-packages/two.py")
		output := online(w, "three; uv add one; uv run one; uv remove one; .venv/bin/python -c 'import sys; print(sys.base_prefix)'")
		h.WantIn(w.T, output, "downloaded\n", "uv/python/cpython")
		h.WantNotIn(w.T, output, "warning")
		onHost(w, "uv add three; zuno cache clean")
		wantOwnCopy(w, ".venv/lib/*/site-packages/three.py")
		dir := deepProject(w)
		onHost(w, "cd "+dir+"; uv venv; uv pip install two")
		wantOwnCopy(w, dir+"/.venv/lib/*/site-packages/two.py")
		server.Close()
		h.WantIn(w.T, confined(w, "rm -r .venv; uv run --offline two"), "downloaded")
	})
}

// No registry has pyenv, so this needs the one that the suite's user has.
func TestRealPyenvAndPipx(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		withIndex(t, w)
		root, err := exec.Command("pyenv", "root").Output()
		if err != nil {
			t.Skip("pyenv is not installed")
		}
		for _, part := range []string{"bin", "libexec", "pyenv.d"} {
			place(w, strings.TrimSpace(string(root))+"/"+part, "$HOME/.pyenv/"+part)
		}
		place(w, "$TOOLS/conda", "$HOME/.pyenv/versions/3.12.0")
		for _, dir := range []string{".pyenv/bin", ".pyenv/shims", ".local/bin"} {
			onPath(w, "$HOME/"+dir)
		}
		onHost(w, "pyenv global 3.12.0; pyenv rehash; python -m pipx install one")
		h.WantIn(w.T, confined(w, "one; python -c 'import sys; print(sys.prefix)'"), "downloaded\n", ".pyenv/versions/3.12.0")
		h.WantIn(w.T, online(w, "python -m pipx run two"), "downloaded\n")
	})
}

func TestRealPreCommit(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		server := withIndex(t, w)
		onPath(w, "$TOOLS/conda/bin")
		// A build backend of its own, since the index has no setuptools.
		files{
			"$OUTSIDE/hooks/.pre-commit-hooks.yaml":    "- {id: say, name: say, entry: one, language: python, verbose: true, additional_dependencies: [one]}\n",
			"$OUTSIDE/hooks/pyproject.toml":            "[build-system]\nrequires = []\nbuild-backend = \"backend\"\nbackend-path = [\".\"]\n",
			"$OUTSIDE/hooks/backend.py":                "import shutil\ndef build_wheel(to, *_, **__):\n    shutil.copy('hook-1.0-py3-none-any.whl', to)\n    return 'hook-1.0-py3-none-any.whl'\n",
			"$OUTSIDE/hooks/hook-1.0-py3-none-any.whl": pythonWheel(w, "hook"),
			".pre-commit-config.yaml":                  "repos:\n- {repo: " + w.Outside + "/hooks, rev: v1, hooks: [{id: say}]}\n",
		}.write(w)
		onHost(w, `(cd "$OUTSIDE/hooks"; git init -q; git add .; git commit -qm first; git tag v1)
			git add .; pre-commit install --install-hooks; rm -rf "$OUTSIDE/hooks"`)
		server.Close()
		h.WantIn(w.T, confined(w, "pre-commit run --all-files"), "Passed", "downloaded")
		h.WantIn(w.T, confined(w, "pre-commit run --all-files", "--sandbox", "read-only"), "Passed", "downloaded")
	})
}

func TestRealMicromamba(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		inLocalBin(w, hostsProgram(w, "micromamba"))
		served := files{"/linux-64/repodata.json": "{}"}
		var records []string
		for _, name := range []string{"one", "two"} {
			fields := `"name": "` + name + `", "version": "1", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch", "noarch": "generic"`
			files{"$OUTSIDE/info/index.json": "{" + fields + "}", "$OUTSIDE/info/files": "bin/" + name + "\n", "$OUTSIDE/bin/" + name: "#!/bin/sh\necho downloaded\n"}.write(w)
			packed := w.Shell(`cd "$OUTSIDE"; chmod +x bin/*; tar cj info bin; rm -r info bin`)
			served["/noarch/"+name+"-1-0.tar.bz2"] = packed
			records = append(records, fmt.Sprintf(`"%s-1-0.tar.bz2": {%s, "size": %d, "sha256": "%x"}`, name, fields, len(packed), sha256.Sum256([]byte(packed))))
		}
		served["/noarch/repodata.json"] = `{"packages": {` + strings.Join(records, ",") + "}}"
		w.Write("$HOME/.condarc", "channels: ["+registry(t, func(string) files { return served }).URL+"]\n")
		w.Env["MAMBA_ROOT_PREFIX"] = w.Path("$HOME/micromamba")
		h.WantIn(w.T, online(w, "micromamba create -qy -n fresh one; micromamba run -n fresh one"), "downloaded")

		onHost(w, "zuno cache clean; micromamba create -qy -n mine one; micromamba create -qy -p ./env one")
		wantOwnCopy(w, "env/bin/one")
		w.Env["CONDA_PREFIX"] = w.Path("$HOME/micromamba/envs/mine")
		onPath(w, "$CONDA_PREFIX/bin")
		h.WantIn(w.T, online(w, "one; micromamba create -qy -n other two; micromamba run -n other two; micromamba create -qy -p ./local two; local/bin/two"),
			"downloaded\ndownloaded\ndownloaded\n")
		h.WantIn(w.T, confined(w, "micromamba run -n other two; micromamba run -n mine one"), "downloaded\ndownloaded\n")
	})
}
