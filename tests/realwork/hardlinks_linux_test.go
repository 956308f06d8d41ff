package realwork

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// install links a file of the host's store into the workspace, as a package manager does.
func install(w *h.World, path string) {
	if !w.Exists("$HOME/store/file") {
		w.Write("$HOME/store/file", "stored\n")
	}
	w.Shell(fmt.Sprintf(`mkdir -p "$(dirname %[1]q)"; ln ~/store/file %[1]q`, path))
}

func wantStoreUnchanged(w *h.World) {
	w.T.Helper()
	if got := w.Read("$HOME/store/file"); got != "stored\n" {
		w.T.Fatalf("the host's store holds %q", got)
	}
}

// settle waits until Zuno trusts the change times of what was just made, and has noted them.
func settle(w *h.World) {
	time.Sleep(1100 * time.Millisecond)
	run(w, "true").Want(0, "")
}

func TestAWriteNeverReachesTheStore(t *testing.T) {
	for name, argv := range map[string]string{
		"default": "zuno run", "no cache": "zuno run --caches none",
		"without the join": "testaid without setns zuno run", "without Landlock": "testaid without landlock zuno run",
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			installed := []string{
				"node_modules/.pnpm/a@1/node_modules/a/index.js", "apps/web/node_modules/@scope/b/index.js", "a/b/c/d/env/lib/python3.12/site-packages/c.py",
				"a/b/c/d/env/bin/tool", "vendored/d.py", "prefix/lib/e.so", "node_modules/locked/f",
			}
			files{"a/b/c/d/env/pyvenv.cfg": "", "vendored/d-1.dist-info/RECORD": "", "prefix/conda-meta/history": ""}.write(w)
			for _, path := range installed {
				install(w, path)
			}
			w.Shell(`chmod 751 ~/store/file; touch -d 2001-01-01 ~/store/file; chmod 555 node_modules/locked; echo mine >own; ln own twin`)
			const describe = `stat -c '%n %a %u %Y' node_modules/locked/f prefix/lib/e.so; stat -c %a node_modules/locked`
			before, script := w.Shell(describe), describe+`; for f in own `+strings.Join(installed, " ")+`; do echo more >>"$f"; done`
			w.Run(append(strings.Fields(argv), "--", "sh", "-ec", script)...).Want(0, before)
			wantStoreUnchanged(w)
			if w.Read(installed[0]) != "stored\nmore\n" || w.Read("twin") != "mine\nmore\n" {
				t.Error("want the write in the workspace, and the user's own link kept")
			}
			install(w, "node_modules/control")
			if w.Shell("chmod 755 node_modules/locked; echo more >>node_modules/control"); w.Read("$HOME/store/file") == "stored\n" {
				t.Error("the control did not reach the store")
			}
		})
	}
}

func TestALaterInstallIsNoticed(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		// More directories than are watched.
		w.Shell(`mkdir -p $(seq -f 'src/%g/deep' 100) ~/.local/share/pnpm`)
		files{"a/b/c/package.json": "{}", ".venv/pyvenv.cfg": "", ".venv/lib/python3.12/site-packages/old.py": "", "bun/bun.lock": "", "bun/node_modules/@scope/old/x": ""}.write(w)
		install(w, "node_modules/.pnpm/first/file")
		run(w, "true").Want(0, "")
		settle(w)
		api := w.Serve()
		for i, c := range []struct{ path, also, script string }{
			{path: "node_modules/.pnpm/second/file"},
			{path: ".venv/lib/python3.12/site-packages/new/file"},
			{path: "bun/node_modules/@scope/new/file"},
			{path: "a/b/c/node_modules/file"},
			{path: "new/project/node_modules/file"},
			{path: "src/98/deep/node_modules/file", script: "cd src/98/deep; "},
			{path: "src/99/deep/node_modules/file", also: "$HOME/.local/share/pnpm/used"},
		} {
			if install(w, c.path); c.also != "" {
				w.Write(c.also, "")
			}
			if script := c.script + `echo more >>"$WORKSPACE/` + c.path + `"`; i%2 == 0 {
				run(w, script).Want(0, "")
			} else {
				api.Exec(h.Exec{Script: script})
			}
			wantStoreUnchanged(w)
			h.WantIn(w.T, w.Read(c.path), "more")
		}
		install(w, "node_modules/.pnpm/third/file")
		api.Do(api.Request(http.MethodPut, "/v1/files/node_modules/.pnpm/third/file", "written"))
		wantStoreUnchanged(w)
		h.WantIn(w.T, w.Read("node_modules/.pnpm/third/file"), "written")
	})
}

// The link that this test slips in changes no directory that an installer would.
func TestAnInstallationIsReadOnlyWhenItChanges(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("node_modules/a/lib/old", "")
		settle(w)
		install(w, "node_modules/a/lib/new")
		const count = "stat -c %h node_modules/a/lib/new"
		run(w, count+"; touch other").Want(0, "2\n")
		run(w, count+"; ! ls ~/.cache/zuno/*/installations 2>/dev/null").Want(0, "2\n")
		// A command can set the time of a directory back, but not its change time.
		w.Shell("touch -r node_modules other; mkdir node_modules/b; touch -r other node_modules")
		run(w, count).Want(0, "1\n")
	})
}

func TestRunsAtOnceLoseNoWrite(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Shell(`mkdir ~/all; cd ~/all; touch $(seq 300); cp -al ~/all "$WORKSPACE/node_modules"`)
		twiceAtOnce(w, `for file in node_modules/*; do echo >>"$file"; done`)
		w.Run("sh", "-c", "cat node_modules/* | wc -l; cat ~/all/* | wc -l").Want(0, "600\n0\n")
	})
}

func TestOnlyWhatIsWritableIsCopied(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		install(w, "node_modules/a/file")
		install(w, w.Outside+"/node_modules/file")
		w.Must(os.Symlink(w.Outside, w.Path("node_modules/out")))
		const count = `stat -c %h node_modules/a/file`
		for _, flags := range []string{"--sandbox read-only", "--protect node_modules", "--protect node_modules/a"} {
			run(w, count, strings.Fields(flags)...).Want(0, "3\n")
		}
		run(w, count+` "$OUTSIDE/node_modules/file"`).Want(0, "1\n2\n")
		run(w, `echo more >>"$OUTSIDE/node_modules/file"`, "--write", w.Outside).Want(0, "")
		wantStoreUnchanged(w)
	})
}

func TestNoRoomForACopyIsARefusal(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["OWNER"] = strings.TrimSpace(w.Shell("id -u"))
		w.Start(w.CommandOnHost(`mount -t tmpfs -o size=64k tmpfs "$OUTSIDE"; cd "$OUTSIDE"; mkdir -p app/node_modules
			head -c 48k /dev/zero >stored; ln stored app/node_modules/file; chown -R "$OWNER" .`,
			"sh", "-c", `cd "$OUTSIDE/app"; zuno run -- echo ran 2>&1 | grep -c 'ran$\|node_modules/file: no space'; ls -A node_modules`)).Wait().Want(0, "1\nfile\n")
	})
}
