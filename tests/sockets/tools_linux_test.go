package sockets

import (
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

const multiprocessing = `import multiprocessing
if __name__ == "__main__":
    context = multiprocessing.get_context("forkserver")
    with context.Pool(2) as pool, context.Manager() as manager:
        print(manager.list(pool.map(abs, [-1, -2])))
`

func TestToolsThatListen(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, want string }{
		"multiprocessing": {"python3 pool.py", "[1, 2]\n"},
		"tmux":            {"export LC_ALL=C.UTF-8; for s in '-L a' '-S b'; do tmux $s new -d -s one cat && tmux $s ls -F '#S'; done", "one\none\n"},
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			w.Write("pool.py", multiprocessing)
			run(w, brokered, "", c.script).Want(0, c.want)
		})
	}
}
