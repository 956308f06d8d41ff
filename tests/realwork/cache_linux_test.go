package realwork

import (
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

const (
	store  = `echo kept >"$XDG_CACHE_HOME/note"`
	recall = `cat "$XDG_CACHE_HOME/note" 2>/dev/null || true`
)

func run(w *h.World, script string, flags ...string) h.Result {
	w.T.Helper()
	return w.Run(slices.Concat([]string{"zuno", "run"}, flags, []string{"--", "sh", "-ec", script})...)
}

func TestCachePersistsExceptInReadOnly(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		run(w, store).Want(0, "")
		run(w, `echo lost >"$XDG_CACHE_HOME/note"; `+recall, "--sandbox", "read-only").Want(0, "lost\n")
		run(w, recall, "--sandbox", "read-only").Want(0, "")
		run(w, recall+`; chmod 0 "$XDG_CACHE_HOME"`).Want(0, "kept\n")
		run(w, recall).Want(0, "kept\n")
	})
}

func TestOtherCachesAreHidden(t *testing.T) {
	for _, flags := range []string{"", "--caches none", "--sandbox read-only", "--write $HOME/.cache", "--caches none --write $HOME/.cache"} {
		h.EachNamed(t, flags, func(_ *testing.T, w *h.World) {
			const search = `cat ~/.cache/zuno/*/data/note ~/.cache/zuno/*/workspace 2>/dev/null || true`
			w.Mkdir("$HOME/.cache")
			// The other cache is made only once this sandbox is up.
			early := w.Start(w.Command(slices.Concat([]string{"zuno", "run"}, strings.Fields(w.Expand(flags)), []string{
				"--", "sh", "-c", `echo up; until [ -e proceed ]; do sleep 0.01; done; ` + search,
			})...))
			early.Expect("up\n")
			run(w, store, "--workspace", w.Outside).Want(0, "")
			w.Write("proceed", "")
			early.Wait().Want(0, "up\n")
			run(w, search, strings.Fields(w.Expand(flags))...).Want(0, "")
			h.WantIn(w.T, w.Shell(search), "kept\n", w.Outside)
		})
	}
}

func TestUnusableCacheIsThrownAway(t *testing.T) {
	for name, prepare := range map[string]func(*h.World) []string{
		"a file":    func(w *h.World) []string { w.Write("$HOME/.cache", "file"); return nil },
		"hidden":    func(w *h.World) []string { w.Mkdir("$HOME/.cache"); return []string{"--hide", w.Path("$HOME/.cache")} },
		"protected": func(w *h.World) []string { return []string{"--protect", w.Home} },
		"behind a link in the workspace": func(w *h.World) []string {
			w.Shell(`ln -s "$OUTSIDE" link`)
			w.Env["XDG_CACHE_HOME"] = w.Path("link")
			return nil
		},
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			flags := prepare(w)
			run(w, store+"; "+recall, flags...).Want(0, "kept\n")
			run(w, recall, flags...).Want(0, "")
		})
	}
	for name, mount := range map[string]string{
		"read-only": `mount -t tmpfs -o ro,uid=$OWNER tmpfs ~/.cache`,
		"full":      `mount -t tmpfs -o size=4k,uid=$OWNER tmpfs ~/.cache; echo >~/.cache/filler`,
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			w.Mkdir("$HOME/.cache")
			w.Env["OWNER"] = strings.TrimSpace(w.Shell("id -u"))
			w.Start(w.CommandOnHost(mount, "zuno", "run", "--", "sh", "-ec", store+"; "+recall)).Wait().Want(0, "kept\n")
		})
	}
}

func TestVariablesThatStay(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const show = `echo "$GOCACHE $XDG_CACHE_HOME"`
		w.Env["GOCACHE"] = w.Path("build")
		host := w.Shell(show)
		run(w, show, "--caches", "none").Want(0, host)
		if native := run(w, show, "--sandbox-backend", "native"); native.Stdout != host {
			t.Errorf("a native run lost the host's caches: %s", native)
		}
		run(w, show, "--write", w.Path("$HOME/.cache")).Want(0, host)
		h.WantIn(w.T, run(w, show).Stdout, w.Expand("$GOCACHE $HOME/.cache/zuno/"))
	})
}

func TestLargeDownloadsStayReadable(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("$HOME/.cache/ms-playwright/browser-1/program", "browser\n")
		h.WantIn(w.T, confined(w, `cd "$XDG_CACHE_HOME/ms-playwright"; mkdir browser-2; cat browser-1/program; ! touch browser-1/new`), "browser\n")
	})
}

func TestListAndClean(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$OUTSIDE/precious", "mine")
		w.Write("$HOME/.cache/ms-playwright/browser-1/program", "browser\n")
		run(w, `cd "$XDG_CACHE_HOME"; mkdir -p a/b; touch a/b/c; chmod 0 a/b a; rm -r ms-playwright; ln -s "$OUTSIDE" ms-playwright`).Want(0, "")
		run(w, store).Want(0, "")
		run(w, store, "--workspace", w.Outside).Want(0, "")
		h.WantIn(w.T, w.Run("zuno", "cache", "list").Stdout, w.Workspace, w.Outside, "MiB")

		busy := w.Start(w.Command("zuno", "run", "--", "sh", "-c", "echo up; until [ -e proceed ]; do sleep 0.01; done; "+recall))
		busy.Expect("up\n")
		h.WantIn(w.T, w.Run("zuno", "cache", "clean", "--all").WantCode(1).Stdout, "a command is using it", `removed the cache of "`+w.Outside)
		w.Write("proceed", "")
		busy.Wait().Want(0, "up\nkept\n")

		w.Run("zuno", "cache", "clean").WantCode(0)
		if left, outside := w.List("$HOME/.cache/zuno"), w.List("$OUTSIDE"); len(left) > 0 || !slices.Equal(outside, []string{"precious"}) {
			t.Errorf("the store holds %q, and the target of a link in the cache holds %q", left, outside)
		}
	})
}

func TestCleanTakesTheWorkspaceOfARun(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		run(w, store).Want(0, "")
		run(w, store, "--workspace", w.Outside).Want(0, "")
		w.Run("zuno", "cache", "clean", "--workspace", "").WantRefusal("invalid_config")
		w.Env["ZUNO_WORKSPACE"] = w.Outside
		w.Run("zuno", "cache", "clean").Want(0, `removed the cache of "`+w.Outside+"\"\n")
		delete(w.Env, "ZUNO_WORKSPACE")
		run(w, recall).Want(0, "kept\n")
	})
}
