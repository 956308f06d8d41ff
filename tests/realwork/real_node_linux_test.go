//go:build realtools

package realwork

import (
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// withNode installs Node as nvm does, with pnpm and Yarn, and names a registry that it returns a way to stop.
func withNode(t *testing.T, w *h.World) (stop func()) {
	t.Helper()
	const version = "$HOME/.nvm/versions/node/v20.0.0"
	place(w, hostsProgram(w, "node"), version+"/bin/node")
	place(w, "$TOOLS/npm/node_modules/pnpm", version+"/lib/node_modules/pnpm")
	place(w, "$TOOLS/npm/node_modules/@yarnpkg/cli-dist", version+"/lib/node_modules/yarn")
	onHost(w, "cd "+version+"/bin; ln -s ../lib/node_modules/pnpm/bin/pnpm.cjs pnpm; ln -s ../lib/node_modules/yarn/bin/yarn.js yarn")
	onPath(w, version+"/bin")
	w.Env["NVM_DIR"] = w.Path("$HOME/.nvm")
	server := npmRegistry(t, w, "one", "two", "three", "@scope/four", "@scope/five")
	files{
		"package.json":      `{"name": "app"}`,
		"$HOME/.npmrc":      "update-notifier=false\nregistry=" + server.URL + "/\n",
		"$HOME/.yarnrc.yml": "enableTelemetry: false\nunsafeHttpWhitelist: [127.0.0.1]\nnpmRegistryServer: " + server.URL + "\n",
	}.write(w)
	return server.Close
}

// wantOwnCopy requires that the host linked file, and that a command's write to it stays in the workspace.
func wantOwnCopy(w *h.World, file string) {
	w.T.Helper()
	onHost(w, `test "$(stat -Lc %h `+file+`)" -gt 1`)
	confined(w, `for f in `+file+`; do echo >>"$f"; done`)
}

func TestRealPNPM(t *testing.T) {
	for name, dir := range map[string]string{"at the top": ".", "in a directory": "web"} {
		t.Run(name, func(t *testing.T) {
			realWorld(t, func(t *testing.T, w *h.World) {
				withNode(t, w)
				onHost(w, "mkdir web; cp package.json web; cd "+dir+"; pnpm add one")
				wantOwnCopy(w, dir+"/node_modules/one/index.js")
				h.WantIn(w.T, online(w, "cd "+dir+"; pnpm add two; pnpm remove one; pnpm exec two"), "downloaded")
				onHost(w, "cd "+dir+"; pnpm add three; pnpm exec two")
				wantOwnCopy(w, dir+"/node_modules/three/index.js")

				online(w, "cd "+dir+"; rm -r node_modules pnpm-lock.yaml; pnpm install")
				onHost(w, "cd "+dir+`; pnpm add one; pnpm exec three; ! test -e "$WORKSPACE/.pnpm-store"`)
			})
		})
	}
}

func TestRealPNPMMonorepoWithItsStoreElsewhere(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		withNode(t, w)
		w.Env["PNPM_HOME"] = w.Outside
		files{"pnpm-workspace.yaml": "packages: [apps/*]\n", "apps/a/package.json": `{"name": "a"}`}.write(w)
		onHost(w, "pnpm -C apps/a add one")
		const stored = `find "$OUTSIDE" -type f -exec cksum {} +`
		before := w.Shell(stored)
		wantOwnCopy(w, "apps/a/node_modules/one/index.js")
		h.WantIn(w.T, online(w, "pnpm -C apps/a add two; pnpm -C apps/a exec two"), "downloaded")
		if after := w.Shell(stored); after != before {
			t.Errorf("the store changed from\n%s\nto\n%s", before, after)
		}
	})
}

// deepProject makes more projects than Zuno watches, lets it see them, and returns the last.
func deepProject(w *h.World) string {
	onHost(w, `for dir in $(seq -f many/%g 100 299); do mkdir -p $dir; echo {} >$dir/package.json; done`)
	settle(w)
	return "many/299"
}

func TestRealPNPMInAnUnwatchedProject(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		withNode(t, w)
		onHost(w, "pnpm add one")
		dir := deepProject(w)
		onHost(w, "cd "+dir+"; pnpm add one")
		wantOwnCopy(w, dir+"/node_modules/one/index.js")
	})
}

func TestRealYarn(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		stop := withNode(t, w)
		h.WantIn(w.T, online(w, "yarn add one; yarn one"), "downloaded")
		onHost(w, "yarn add two")
		h.WantIn(w.T, confined(w, "yarn two"), "downloaded")
		h.WantIn(w.T, online(w, "yarn add three; yarn three"), "downloaded")
		onHost(w, "yarn three; yarn install; zuno cache clean; rm -r .pnp.* .yarn")
		stop()
		h.WantIn(w.T, confined(w, "yarn install; yarn two"), "downloaded")
	})
}

func TestRealBun(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		stop := withNode(t, w)
		place(w, "$TOOLS/npm/node_modules/@oven/bun-linux-x64/bin/bun", "$HOME/.bun/bin/bun")
		onPath(w, "$HOME/.bun/bin")
		w.Env["BUN_INSTALL"] = w.Path("$HOME/.bun")
		h.WantIn(w.T, online(w, "bun add one; bun run one"), "downloaded")
		onHost(w, "bun add two @scope/four")
		wantOwnCopy(w, "node_modules/@scope/four/index.js")
		h.WantIn(w.T, online(w, "bun add @scope/five; bun remove one; bun run five"), "downloaded")
		stop()
		h.WantIn(w.T, confined(w, "rm -r node_modules; bun install; bun run four; bun run two"), "downloaded\ndownloaded")
	})
}
