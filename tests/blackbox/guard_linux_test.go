package blackbox

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	h "zuno/pkg/tests/internal/harness"
)

// startUnderParent starts argv as the child of a shell, which leads the tree and can be killed.
func startUnderParent(w *h.World, options h.TreeOptions, argv ...string) *h.Tree {
	w.T.Helper()
	tree := w.StartTree(options, append(list("sh", "-c", `"$@"; exit`, "parent"), argv...)...)
	tree.Expect("up")
	return tree
}

func wantGuardFailure(w *h.World, argv ...string) {
	w.T.Helper()
	result := w.Run(append(argv, "--", "touch", "ran")...).WantCode(125)
	if result.Line("child-process guard failed: ") == "" || w.Exists("ran") {
		w.T.Errorf("want the guard to fail, and nothing to run: %s", result)
	}
}

func TestGuardIsTransparent(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Run("sh", "-c", `echo in | zuno-guard -- sh -c 'cat; printf "%s|" "$@"; exit 3' sh "" "a b" --grace`).Want(3, "in\n|a b|--grace|")
		w.Run("zuno-guard", "--", "sh", "-c", "kill -KILL $$").Want(137, "")
		w.Run("zuno-guard", "--", "no-such-command").WantCode(127)
		w.Run("zuno-guard", "--", ".git/HEAD").WantCode(126)
		for _, signal := range relayedSignals() {
			count := counterOf(signal)
			guard := w.Start(w.Command(append(list("zuno-guard", "--"), count.argv()...)...))
			count.wantOnce(w, guard, guard.PID, func() { guard.Signal(signal) })
			guard.Wait().WantCode(42)
		}
	})
}

func TestGuardEndsTheTreeWithItsParent(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		script := list("sh", "-c", leavesDaemons+"wait")
		control := startUnderParent(w, briefly(), script...)
		control.SignalLeader(syscall.SIGKILL)
		control.WantSurvivors()

		w.Shell("rm daemon")
		tree := startUnderParent(w, h.TreeOptions{}, append(list("zuno-guard", "--grace", "50ms", "--"), script...)...)
		tree.SignalLeader(syscall.SIGKILL)
		tree.WantNoSurvivors()
	})
}

func TestGuardSendsTermFirstAndWaits(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("polite", `trap 'sleep 0.1; : > "$1.cleaned"; exit' TERM; : > "$1.ready"; while :; do sleep 0.01; done`)
		tree := startUnderParent(w, h.TreeOptions{}, "zuno-guard", "--grace", "10m", "--", "sh", "-c",
			`sh polite child & (setsid sh polite daemon &); echo up; exec sh polite command`)
		w.AwaitFiles("command.ready", "child.ready", "daemon.ready")
		tree.SignalLeader(syscall.SIGKILL)
		tree.WantNoSurvivors()
		for _, name := range list("command", "child", "daemon") {
			if !w.Exists(name + ".cleaned") {
				t.Errorf("the %s had no chance to clean up", name)
			}
		}
	})
}

func TestGuardWatchesANamedParentWithoutPolling(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		parent := w.Start(w.Command("sleep", "600"))
		tree := w.StartTree(h.TreeOptions{}, "zuno-guard", "--parent", strconv.Itoa(parent.PID), "--", "sh", "-c", "echo up; exec sleep 600")
		tree.Expect("up")

		handles := w.Shell(fmt.Sprintf("cat /proc/%d/fdinfo/*", tree.Leader))
		if !strings.Contains(handles, fmt.Sprintf("\nPid:\t%d\n", parent.PID)) {
			t.Errorf("the guard holds no pidfd of %d:\n%s", parent.PID, handles)
		}
		wakeUps := func() string { return w.Shell(fmt.Sprintf("grep ctxt_switches /proc/%d/task/*/status", tree.Leader)) }
		w.Eventually("a second in which the guard does not wake", func() bool {
			before := wakeUps()
			time.Sleep(time.Second)
			return wakeUps() == before
		})

		parent.Signal(syscall.SIGKILL)
		tree.WantNoSurvivors()
	})
}

func TestGuardRefusesAParentThatIsGone(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		parent := w.Command("true")
		w.Must(parent.Start())
		pid := parent.Process.Pid
		w.Must(unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
		wantGuardFailure(w, "zuno-guard", "--parent", strconv.Itoa(pid)) // a zombie
		w.Must(parent.Wait())

		const beyondEveryPID = 1<<22 + 1
		wantGuardFailure(w, "zuno-guard", "--parent", strconv.Itoa(beyondEveryPID))
	})
}

func TestGuardRefusesWhenItCannotWatch(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		wantGuardFailure(w, "testaid", "without", "pidfd_open", "zuno-guard")
	})
}

func TestGuardLetsTheCommandRunOnWhenTheWatchBreaks(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		result := w.Run("testaid", "without", "endless-poll", "zuno-guard", "--", "sh", "-c", "sleep 0.2; exit 3").WantCode(3)
		if strings.Count(result.Stderr, "\n") != 1 {
			t.Errorf("want one line about the watch: %s", result)
		}
	})
}

func TestGuardTimeout(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.StartTree(h.TreeOptions{}, "zuno-guard", "--timeout", "200ms", "--grace", "50ms", "--", "sh", "-c", leavesDaemons+"wait").
			WantNoSurvivors().WantCode(124)
		w.Run("zuno-guard", "--timeout", "10m", "--", "true").Want(0, "")
	})
}
