//go:build unix

package blackbox

import (
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	h "zuno/pkg/tests/internal/harness"
)

func relayedSignals() []syscall.Signal {
	return []syscall.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2}
}

// counter is a command that counts one signal until the fence arrives, then exits 42.
type counter struct{ counted, fence syscall.Signal }

func counterOf(signal syscall.Signal) counter {
	if signal == unix.SIGUSR2 {
		return counter{signal, unix.SIGUSR1}
	}
	return counter{signal, unix.SIGUSR2}
}

func (c counter) argv() []string {
	return list("testaid", "count", unix.SignalName(c.counted), unix.SignalName(c.fence))
}

// wantOnce has send deliver the signal, and then sends the fence to pid.
func (c counter) wantOnce(w *h.World, process *h.Process, pid int, send func()) {
	w.T.Helper()
	process.Expect("counting")
	send()
	process.Expect("caught")
	w.Must(unix.Kill(pid, c.fence))
	process.Expect(".")
	if output := process.Output(); !strings.Contains(output, "total 1.") {
		w.T.Errorf("want one %s, got %q", unix.SignalName(c.counted), output)
	}
}

func TestSignalsArriveOnce(t *testing.T) {
	t.Parallel()
	callers := map[string]func(*h.World, []string) (*h.Process, int){
		"as a job": func(w *h.World, argv []string) (*h.Process, int) {
			tree := w.StartTree(h.TreeOptions{}, argv...)
			return tree.Process, tree.Leader
		},
		"as a session": func(w *h.World, argv []string) (*h.Process, int) {
			process := w.Start(w.Command(argv...))
			return process, process.PID
		},
		"on a terminal": func(w *h.World, argv []string) (*h.Process, int) {
			terminal := w.StartOnTerminal(w.Command(argv...))
			return terminal.Process, terminal.PID
		},
	}
	if runtime.GOOS != "linux" {
		delete(callers, "as a job") // it needs a subreaper
	}
	for caller, start := range callers {
		for target, sign := range map[string]int{"to the process": 1, "to the group": -1} {
			eachSandboxNamed(t, caller+" "+target, func(_ *testing.T, w *h.World) {
				for _, signal := range relayedSignals() {
					count := counterOf(signal)
					process, pid := start(w, confined(count.argv()...))
					count.wantOnce(w, process, pid, func() { w.Must(unix.Kill(sign*pid, signal)) })
					process.Wait().WantCode(42)
				}
			})
		}
	}
}

func TestDeathBySignalIs128PlusN(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		for _, signal := range relayedSignals() {
			sleeper := w.Start(w.Command(confined("sh", "-c", "ulimit -c 0; echo up; exec sleep 600")...))
			sleeper.Expect("up")
			sleeper.Signal(signal)
			sleeper.Wait().Want(128+int(signal), "up\n")
		}
		w.Run("zuno", "run", "-c", "kill -KILL $$").Want(137, "")
		w.Run("zuno", "run", "-c", "ulimit -c 0; kill -SEGV $$").Want(139, "")
	})
}

func TestKillingOwnGroupSparesTheCaller(t *testing.T) {
	t.Parallel()
	const caller = `trap 'echo caller hit' TERM; $RUN sh -c 'kill 0'; echo "status $?."`
	for _, place := range list("no terminal", "terminal") {
		eachSandboxNamed(t, place, func(t *testing.T, w *h.World) {
			w.Need(h.SignalIsolation)
			status := "status 143."
			hitsCaller := func() bool {
				var process *h.Process
				if cmd := w.Command("sh", "-c", caller); place == "terminal" {
					process = w.StartOnTerminal(cmd).Process
				} else {
					process = w.Start(cmd)
				}
				process.Expect(status)
				return strings.Contains(process.Output(), "caller hit")
			}
			control := hitsCaller()
			w.Env["RUN"] = "zuno run --"
			// In a named sandbox the command has a group of its own.
			if place == "terminal" && w.Env["ZUNO_IN"] == "" && !promises(w, "own_group_signals") {
				status = "status 1." // kill is refused
			}
			if inside := hitsCaller(); !control || inside {
				t.Errorf("the caller was hit without Zuno: %v; with Zuno: %v", control, inside)
			}
		})
	}
}
