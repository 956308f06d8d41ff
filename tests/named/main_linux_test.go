package named

import (
	"os"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// in is the argv that runs a script in the sandbox "dev".
func in(script string, flags ...string) []string {
	return append(append([]string{"zuno", "run", "--in", "dev"}, flags...), "-c", script)
}

// withDev runs test for each user, with the sandbox "dev" started.
func withDev(t *testing.T, test func(*testing.T, *h.World)) {
	t.Helper()
	h.Each(t, func(t *testing.T, w *h.World) {
		w.StartSandbox("dev")
		test(t, w)
	})
}

type listed struct {
	Name, Version, Workspace string
	PID                      int
	IdleSeconds              float64
	Flags                    []string
}

func ps(w *h.World) []listed { return h.Decode[[]listed](w.Run("zuno", "ps", "--json").WantCode(0)) }

const socket = "$XDG_STATE_HOME/zuno/sandboxes/dev.sock"

// holding is a command that holds a lock on a file of this name for as long as it lives.
func holding(name string) string {
	return "flock " + name + " sh -c 'touch " + name + ".up; exec sleep 600'"
}

// daemon leaves such a command running, by the name "server".
func daemon(w *h.World) {
	w.T.Helper()
	const name = "server"
	w.Run(in(holding(name)+" > /dev/null 2>&1 &")...).Want(0, "")
	w.AwaitFiles(name + ".up")
}

// lives judges from the host whether a command of [holding] is still there.
func lives(w *h.World, name string) bool {
	file, err := os.Open(w.Path(name))
	w.Must(err)
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

func wantSaid(w *h.World, result h.Result, words string) {
	w.T.Helper()
	if !strings.Contains(result.Stderr, words) {
		w.T.Errorf("want %q in %s", words, result)
	}
}
