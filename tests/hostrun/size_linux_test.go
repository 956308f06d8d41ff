package hostrun

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// System calls are counted, since a time would depend on the machine's load.
func TestALargeWorkspaceCostsNextToNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const dirs = 500
		prepare(w, `commit; git worktree add -q .wt/tree; mkdir -p $(seq -f wide-%g 500) a/deep/$(seq -s/ 50); touch $(seq -f file-%g 500) hidden; git add file-*
			echo GITHUB_TOKEN=ghp_Zx81qLw0Pd7Tn5Vb3Kc9Zx81qLw0Pd7Tn5Vb > .env; sleep 0.05`)
		run := []string{"zuno", "run", "--hide", "hidden", "--", "true"}
		w.Run(run...).Want(0, "")
		w.Run(append([]string{"strace", "-f", "-o", w.Path("$OUTSIDE/trace"), "-e", "trace=%file,pwrite64"}, run...)...).Want(0, "")
		// Start-up ends when the tripwires are armed. After that, a slow run has patrols.
		trace, _, armed := strings.Cut(w.Read("$OUTSIDE/trace"), `"places\0`)
		if !armed {
			t.Fatal("the trace does not show the tripwires being armed")
		}
		for text, most := range map[string]int{
			"wide-": dirs + 100, "file-": 0, "/deep": 0, `.git/index", {flags`: 0, `"index", O_`: 0,
			`.git/config", {flags=O_RDONLY|O_NOCTTY`: 1, `tree/gitdir", {flags=O_RDONLY|O_NOCTTY`: 1,
		} {
			if count := strings.Count(trace, text); count > most || (most > 0 && count == 0) {
				t.Errorf("%d system calls have %s, want at most %d", count, text, most)
			}
		}
	})
}
