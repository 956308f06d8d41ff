// Package runaway holds process trees that outgrow a small limit, and the
// verdicts on them. Each stops by itself soon after, so none can harm a host.
package runaway

import (
	"strings"
	"syscall"

	"zuno/pkg/tests/internal/harness"
)

// Memory holds 64 MiB in four processes, of which each fits MemoryLimit alone.
// Then it makes the file "survived".
const (
	MemoryLimit = "--memory=40M"
	Memory      = `hold() {
	[ $1 != 0 ] || { : >survived; return; }
	dd if=/dev/zero bs=16M count=1 2>/dev/null | { head -c 1 >/dev/null; hold $(($1 - 1)); }
}
hold 4`
)

// Processes tries to lift its limit, starts up to 12 children, and stays.
const (
	ProcessLimit = "--pids=6"
	Processes    = `ulimit -p "$(ulimit -H -p)" 2>/dev/null
trap 'echo full; exec sleep 30' EXIT
for i in 1 2 3 4 5 6 7 8 9 10 11 12; do sleep 30 & echo >>children; done`
)

// How many children [Processes] gets. The shell counts towards the limit too.
const (
	Limited   = 5
	Unlimited = 12
)

// WantChildren requires a run of [Processes] to get so many children, and its
// supervisor then still to relay a signal and report the end.
func WantChildren(w *harness.World, zuno *harness.Process, want int) harness.Result {
	w.T.Helper()
	zuno.Expect("full\n")
	if got := strings.Count(w.Read("children"), "\n"); got != want {
		w.T.Errorf("the command got %d children, want %d", got, want)
	}
	w.Write("children", "")
	zuno.Signal(syscall.SIGTERM)
	result := zuno.Wait()
	if result.Signal != syscall.SIGTERM {
		result.WantCode(128 + int(syscall.SIGTERM))
	}
	return result
}
