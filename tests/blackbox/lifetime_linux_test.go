package blackbox

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// leavesDaemons starts a background job, and a daemon that has left the session and ignores TERM.
const leavesDaemons = `sleep 600 &
	(setsid sh -c 'trap "" TERM HUP; : > daemon; exec sleep 600' &)
	until [ -e daemon ]; do sleep 0.01; done
	echo up
`

// briefly is for the controls, whose survivors would never end.
func briefly() h.TreeOptions { return h.TreeOptions{Linger: 50 * time.Millisecond} }

func TestNothingOutlivesTheCommand(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.StartTree(briefly(), "sh", "-c", leavesDaemons).WantSurvivors()
		w.Shell("rm daemon")
		w.StartTree(h.TreeOptions{}, "zuno", "run", "-c", leavesDaemons+"exit 3").WantNoSurvivors().WantCode(3)
	})
}

func TestNothingOutlivesAKilledZuno(t *testing.T) {
	t.Parallel()
	for name, program := range map[string][]string{
		"zuno run":   list("zuno", "run"),
		"zuno-shell": list("zuno-shell"),
		"unconfined": list("zuno", "run", "--sandbox", "danger-full-access"),
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			tree := w.StartTree(h.TreeOptions{}, append(slices.Clone(program), "--", "sh", "-c", leavesDaemons+"wait")...)
			tree.Expect("up")
			tree.SignalLeader(syscall.SIGKILL)
			tree.WantNoSurvivors().WantCode(137)
		})
	}
}

func TestTimeoutEndsTheWholeTree(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		tree := w.StartTree(h.TreeOptions{}, "zuno", "run", "--timeout", "500ms", "-c", "trap '' TERM; "+leavesDaemons+"wait")
		if result := tree.WantNoSurvivors().WantCode(124); result.Line("zuno: timeout: ") == "" {
			t.Errorf("the timeout is not named: %s", result)
		}
	})
}

func TestManyKillsDuringStartUp(t *testing.T) {
	kills := h.Rounds(60, 500) // for each of the two users
	h.Each(t, func(t *testing.T, w *h.World) {
		h.Plant("$HOME/.ssh/id_ed25519", "$HOME/.aws/credentials", "$HOME/.netrc", ".agents/notes")(w)
		w.Env["TMPDIR"] = w.TempDir(w.Root)
		w.Run(confined("true")...).Want(0, "")
		before := w.List(w.Root)

		// The window follows this machine's start-up time, whatever its load: it grows after a kill
		// that came before the command, and shrinks faster after one that came too late.
		window, early := 10*time.Millisecond, 0
		for round := range kills {
			options := h.TreeOptions{KillAfter: 1 + rand.N(window), KillGroup: round%4 == 0}
			result := w.StartTree(options, "zuno", "run", "-c", "echo up; exec sleep 600").WantNoSurvivors().WantCode(137)
			if t.Failed() {
				t.Fatalf("in round %d, with %+v", round, options)
			}
			if result.Stdout == "" {
				early++
				window += window / 50
			} else {
				window -= window / 10
			}
		}
		t.Logf("%d of %d kills came before the command; the last window was %v", early, kills, window)
		if after := w.List(w.Root); !slices.Equal(before, after) {
			t.Errorf("files before: %q\nfiles after: %q", before, after)
		}
	})
}

func TestNothingIsLeftInTmp(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const emptyTmp = "for dir in /tmp /var/tmp /dev/shm; do mount -t tmpfs tmpfs $dir; done"
		const runs = `zuno run -c 'mktemp; mktemp -p /var/tmp' > /dev/null
			for ms in $(seq 1 30); do testaid reap -kill-after ${ms}ms -linger 10s -- zuno run -c 'mktemp; exec sleep 600' > /dev/null 2>&1; done
			find /tmp /var/tmp /dev/shm -mindepth 1`
		w.Start(w.CommandOnHost(emptyTmp, "sh", "-c", runs)).Wait().Want(0, "")
	})
}

func TestManyRunsShareAWorkspace(t *testing.T) {
	runs := h.Rounds(48, 200)
	h.Each(t, func(t *testing.T, w *h.World) {
		h.Plant("$HOME/.ssh/id_ed25519", "$HOME/.netrc", ".agents/notes")(w)
		w.Mkdir("out")
		before := len(w.List("."))
		w.Run("sh", "-c", `seq $0 | xargs -P 16 -I N zuno run -c 'echo N > /tmp/n; cp /tmp/n out/N'`, fmt.Sprint(runs)).Want(0, "")
		for n := 1; n <= runs; n++ {
			if got := w.Read(fmt.Sprint("out/", n)); got != fmt.Sprintln(n) {
				t.Errorf("run %d wrote %q", n, got)
			}
		}
		if after := w.List("."); len(after) != before+runs {
			t.Errorf("the workspace holds more than the output: %q", after)
		}
	})
}

// Seccomp and Landlock bind one thread, and a goroutine that strays from it does so only now and then.
func TestEveryRunIsFiltered(t *testing.T) {
	t.Parallel()
	neverGetsThrough := func(w *h.World, attempt string) {
		w.Env["ATTEMPT"], w.Env["RUNS"] = attempt+" 2> /dev/null && echo through; true", fmt.Sprint(h.Rounds(24, 240))
		w.Run("sh", "-c", `eval "$ATTEMPT"`).Want(0, "through\n")
		w.Run("sh", "-c", `seq $RUNS | xargs -P 8 -I N zuno run -c 'eval "$ATTEMPT"'`).Want(0, "")
	}
	h.EachNamed(t, "seccomp", func(_ *testing.T, w *h.World) { neverGetsThrough(w, "testaid socket inet stream") })
	h.EachNamed(t, "Landlock", func(_ *testing.T, w *h.World) {
		w.Need(h.HostFIFOs)
		w.Shell(`mkfifo "$OUTSIDE/fifo"`)
		neverGetsThrough(w, `(exec 3<> "$OUTSIDE/fifo")`)
	})
}

// The kernel's parent-death signal follows the thread that forked, which may end long before its process.
func TestRunOutlivesTheThreadThatStartedIt(t *testing.T) {
	t.Parallel()
	for _, program := range list("zuno run", "zuno-shell", "zuno-guard") {
		h.EachNamed(t, program, func(_ *testing.T, w *h.World) {
			argv := append(strings.Fields("testaid from-thread "+program), "--", "sh", "-c", "echo up; read gone; sleep 0.1; echo alive")
			w.Run(argv...).Want(0, "alive\n")
		})
	}
}

func TestInitReapsOrphans(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		// A zombie keeps its entry in /proc until it is reaped.
		w.Run("zuno", "run", "-c", `orphan=$(true & echo $!); while [ -e /proc/$orphan ]; do sleep 0.01; done; cat /proc/1/comm`).
			Want(0, "sandbox-init\n")
	})
}

func TestInitIsOutOfTheCommandsReach(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		// The first test keeps the signals away from any init but the sandbox's.
		w.Run("zuno", "run", "-c", `[ "$(cat /proc/1/comm)" = sandbox-init ] || exit
			for signal in KILL STOP TERM INT HUP QUIT USR1 ABRT SEGV BUS ILL TRAP SYS; do kill -$signal 1 2> /dev/null; done
			sleep 0.1; echo alive; exit 4`).Want(4, "alive\n")

		result := w.Run("zuno", "run", "-c", `cat /proc/1/environ /proc/1/maps; readlink /proc/1/fd/* /proc/1/cwd; echo done`)
		if result.Stdout != "done\n" {
			t.Errorf("the init can be read: %s", result)
		}
		if result := w.Run(confined("cat", "/proc/1/cmdline")...); strings.Contains(result.Stdout, w.Workspace) {
			t.Errorf("the init's arguments name the workspace: %s", result)
		}
	})
}

func TestAsAContainersInit(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Start(w.CommandAsInit("sh", "-c", "echo $$")).Wait().Want(0, "1\n")
		w.Start(w.CommandAsInit("zuno", "run", "-c", leavesDaemons+"exit 3")).Wait().Want(3, "up\n")

		count := counterOf(syscall.SIGTERM)
		process := w.Start(w.CommandAsInit(confined(count.argv()...)...))
		count.wantOnce(w, process, process.PID, func() { process.Signal(syscall.SIGTERM) })
		process.Wait().WantCode(42)

		// The kernel gives PID 1 no default action, so it cannot end itself by the command's signal.
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
			process = w.Start(w.CommandAsInit("zuno", "run", "-c", "echo up; exec sleep 600"))
			process.Expect("up")
			process.Signal(signal)
			process.Wait().Want(128+int(signal), "up\n")
		}
	})
}
