//go:build vite

package filter

import (
	"os"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// `make test-vite` installs Vite in the directory that ZUNO_TEST_VITE names.
func TestViteBuildsWithItsEnvFilesHidden(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Must(os.CopyFS(w.Path("node_modules"), os.DirFS(os.Getenv("ZUNO_TEST_VITE")+"/node_modules")))
		w.Own("node_modules")
		w.Write("package.json", `{"scripts": {"build": "vite build"}}`)
		w.Write("index.html", `<script type="module">console.log(import.meta.env.VITE_WORD)</script>`)
		w.Write(".env", "VITE_WORD="+h.Canary+"\n")
		const build = "npm run --no-update-notifier build >&2 && cat dist/assets/*.js | grep -c " + h.Canary
		if control := w.Run("sh", "-c", build); control.Stdout != "1\n" {
			t.Fatal(control)
		}
		if hidden := w.Run("zuno", "run", "--hide", "**/.env*", "--", "sh", "-c", "rm -r dist; "+build); hidden.Stdout != "0\n" {
			t.Error(hidden)
		}
	})
}
