package drafts

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

// randomScript changes a tree. Many of its steps fail, and must do so alike everywhere.
func randomScript(random *rand.Rand, steps int) string {
	names := []string{"a", "b", "c d", "é\t\"q\\", "-n\nl", "\x1b[31m\xff"}
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	path := func() string {
		path := "."
		for range 1 + random.IntN(5)/2 {
			path += "/" + pick(names...)
		}
		return "'" + path + "'"
	}
	content := func() string {
		var text strings.Builder
		for range random.IntN(25) {
			text.WriteString(pick(`one\n`, `two\r\n`, `\n`, fmt.Sprintf(`%d\n`, random.IntN(30))))
		}
		return "'" + text.String() + pick("", "", "no end", `\000\377`) + "'"
	}
	script := "set +e; exec 2>/dev/null\n"
	for range steps {
		p := path()
		script += pick(
			"printf "+content()+" >"+p, "printf "+content()+" >"+p, "printf "+content()+" >>"+p, "sed -i 3d "+p, "touch -h "+p,
			"mkdir -p "+p, "mkdir -p "+p, "rm -rf "+p, "rm -rf "+p+"; mkdir "+p, "rm -rf "+p+"; printf "+content()+" >"+p,
			"ln -sfT "+pick("a", "nowhere", "'c d/b'")+" "+p, "chmod "+pick("755", "700", "750")+" "+p,
			"test -f "+p+" && chmod "+pick("644", "444", "600")+" "+p,
			"perl -e 'rename shift, shift' "+p+" "+path(), "perl -e 'rename shift, shift' "+p+" "+path(),
			// A copy at once, since an overlay parts the names of a file that the workspace has.
			"ln "+p+" hard && cp -P hard copy && mv -fT copy "+path()+"; rm -rf hard copy",
		) + "\n"
	}
	return script + "true"
}

func TestRandomChangesMatchAPlainCopyInEveryRun(t *testing.T) {
	for seed := range harness.Rounds(6, 150) {
		harness.EachNamed(t, fmt.Sprint(seed), func(_ *testing.T, w *world) {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			w.Shell(randomScript(random, 50))
			// No patch can take an empty directory out of a file's way.
			w.Shell(`cp -a . "$OUTSIDE/plain"; cp -a . "$OUTSIDE/patched"; find "$OUTSIDE/patched" -mindepth 1 -type d -empty -delete`)
			plain, patched, original := w.Outside+"/plain", w.Outside+"/patched", snapshot(w, w.Workspace)
			for run := range 2 {
				script := randomScript(random, 25)
				if run == 0 && seed%3 == 0 {
					script = largeTree + script
				}
				w.Run("zuno", "run", "--draft", "d", "--", "sh", "-c", script).WantCode(0)
				w.Run("zuno", "run", "--workspace", plain, "--", "sh", "-c", script).WantCode(0)
			}
			same(w, "before the apply", snapshot(w, w.Workspace), original)

			patch := draft(w, "diff").WantCode(0).Stdout
			w.Write(w.Outside+"/patch", patch)
			// Git cannot put a directory in the place of a link that loops.
			if result := w.Run("git", "-C", patched, "apply", "--allow-empty", "../patch"); !strings.Contains(result.Stderr, "Too many levels") {
				result.WantCode(0)
				same(w, "after git apply", describe(w, patched, true), describe(w, plain, true))
			}

			draft(w, "apply").WantCode(0)
			same(w, "after the apply", snapshot(w, w.Workspace), snapshot(w, plain))
			draft(w, "undo").WantCode(0)
			same(w, "after the undo", snapshot(w, w.Workspace), original)
			same(w, "the draft after the undo", draft(w, "diff").Stdout, patch)
		})
	}
}
