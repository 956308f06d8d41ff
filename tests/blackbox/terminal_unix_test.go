//go:build unix

package blackbox

import (
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// onBash runs a dialogue with an interactive shell, where $RUN starts a command. It runs without
// Zuno too, which shows that the dialogue is the ordinary behaviour of a terminal.
func onBash(t *testing.T, dialogue func(*h.World, *h.Terminal)) {
	t.Helper()
	t.Parallel()
	with := func(run string) func(*testing.T, *h.World) {
		return func(_ *testing.T, w *h.World) {
			w.Env["RUN"] = run
			dialogue(w, w.InteractiveBash())
		}
	}
	h.EachNamed(t, "without Zuno", with(""))
	eachSandboxNamed(t, "confined", with("zuno run --"))
}

// wantStatus waits for the prompt, and checks the status of the last command.
func wantStatus(terminal *h.Terminal, prompt, status string) {
	terminal.Expect(prompt)
	// The shell takes the terminal back once Zuno has stopped. As behind any wrapper, a
	// command that has yet to be scheduled can still read one byte, so that is a space.
	terminal.Enter(` echo "status $?."`)
	terminal.Expect("status " + status + ".")
	terminal.Expect(prompt)
}

// wantEcho checks that a command which prefixes lines with "read " has the terminal.
func wantEcho(terminal *h.Terminal, word string) {
	terminal.Enter(word)
	terminal.Expect("read ") // the space that wantStatus types may follow
	terminal.Expect(word)
}

// suspended is the status of a job after Ctrl-Z.
func suspended() string { return strconv.Itoa(128 + int(syscall.SIGTSTP)) }

// echoer is spelled so that the terminal's echo of it cannot pass for its output.
const echoer = `sed -u 's/^/re''ad /'`

func TestCtrlCStopsAShellLoop(t *testing.T) {
	onBash(t, func(w *h.World, terminal *h.Terminal) {
		terminal.Enter(`bash -c 'for i in 1 2; do $RUN ` + strings.ReplaceAll(echoer, "'", `"`) + `; touch continued; done'`)
		wantEcho(terminal, "one")
		terminal.Type(h.CtrlC)
		wantStatus(terminal, h.Prompt, "130")
		if w.Exists("continued") {
			w.T.Error("the loop went on")
		}
	})
}

func TestCtrlCReachesTheCommandsChildren(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter(`$RUN sh -c "trap 'exit 9' INT; ` + echoer + `; true"`)
		wantEcho(terminal, "one")
		terminal.Type(h.CtrlC)
		wantStatus(terminal, h.Prompt, "9")
	})
}

func TestKeysSignalOnce(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		for key, signal := range map[string]syscall.Signal{h.CtrlC: syscall.SIGINT, h.CtrlBackslash: syscall.SIGQUIT} {
			count := counterOf(signal)
			terminal := w.StartOnTerminal(w.Command(confined(count.argv()...)...))
			count.wantOnce(w, terminal.Process, terminal.PID, func() { terminal.Type(key) })
			terminal.Wait().WantCode(42)
		}
	})
}

func TestCtrlCOnASessionLeaderIsExit130(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		terminal := w.StartOnTerminal(w.Command(confined("sh", "-c", "exec "+echoer)...))
		wantEcho(terminal, "one")
		terminal.Type(h.CtrlC)
		terminal.Wait().WantCode(130)
	})
}

func TestCtrlZAndForeground(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter("$RUN " + echoer)
		for _, word := range list("one", "two") {
			wantEcho(terminal, word)
			terminal.Type(h.CtrlZ)
			terminal.Expect("Stopped")
			wantStatus(terminal, h.Prompt, suspended())
			terminal.Enter("fg")
			terminal.Expect("sed")
		}
		wantEcho(terminal, "three")
		terminal.Type(h.CtrlD)
		wantStatus(terminal, h.Prompt, "0")
	})
}

// News of a stop that reaches Zuno late must not stop the job again.
func TestCtrlZManyTimesInARow(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter("$RUN " + echoer)
		for round, start := 0, time.Now(); time.Since(start) < time.Second; round++ {
			wantEcho(terminal, "word"+strconv.Itoa(round))
			terminal.Type(h.CtrlZ)
			terminal.Expect("Stopped")
			terminal.Expect(h.Prompt)
			terminal.Enter("  fg")
			terminal.Expect("sed")
		}
		wantEcho(terminal, "last")
		terminal.Type(h.CtrlD)
		wantStatus(terminal, h.Prompt, "0")
	})
}

func TestCtrlZAndBackground(t *testing.T) {
	onBash(t, func(w *h.World, terminal *h.Terminal) {
		// The loop does not fork: a shell that is waiting in vfork cannot be stopped.
		terminal.Enter(`$RUN sh -c 'echo waiting; until [ -e proceed ]; do :; done; touch resumed; exit 5'`)
		terminal.Expect("waiting")
		terminal.Type(h.CtrlZ)
		terminal.Expect("Stopped")
		w.Write("proceed", "")
		terminal.Expect(h.Prompt)
		terminal.Enter("sleep 0.1; test -e resumed")
		wantStatus(terminal, h.Prompt, "1")
		terminal.Enter("bg; wait %1")
		wantStatus(terminal, h.Prompt, "5")
	})
}

func TestBackgroundJobStopsWhenItReads(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter("set -b; $RUN " + echoer + " &")
		terminal.Expect("Stopped")
		terminal.Enter("fg")
		wantEcho(terminal, "one")
		terminal.Type(h.CtrlD)
		wantStatus(terminal, h.Prompt, "0")
	})
}

func TestCommandSuspendsItself(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		// As an editor does, having read Ctrl-Z in raw mode.
		terminal.Enter(`$RUN sh -c 'kill -TSTP 0; exit 6'`)
		terminal.Expect("Stopped")
		terminal.Expect(h.Prompt)
		terminal.Enter("fg")
		wantStatus(terminal, h.Prompt, "6")
	})
}

func TestResize(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter(`$RUN sh -c 'trap "stty size; exit" WINCH; stty size; while :; do sleep 0.01; done'`)
		terminal.Expect("24 80")
		terminal.Resize(50, 132)
		terminal.Expect("50 132")
	})
}

func TestDevTTY(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter(`$RUN sh -c "` + echoer + ` < /dev/tty > /dev/tty" < /dev/null > /dev/null 2>&1`)
		wantEcho(terminal, "one")
		terminal.Type(h.CtrlD)
		wantStatus(terminal, h.Prompt, "0")
		script := `test -t 0 -a -t 1 -a -t 2 && echo > /dev/stdout`
		if runtime.GOOS == "linux" { // Seatbelt closes the user's terminals by name
			script += ` && echo > "$(tty)"`
		}
		terminal.Enter(`$RUN sh -c '` + script + `'`)
		wantStatus(terminal, h.Prompt, "0")
	})
}

func TestInteractiveShellInside(t *testing.T) {
	onBash(t, func(w *h.World, terminal *h.Terminal) {
		const inner = "inner> "
		terminal.Enter(`PS1=inner"> " $RUN bash --norc --noediting +o history -i`)
		terminal.Expect(inner)
		terminal.Enter(echoer)
		wantEcho(terminal, "one")
		terminal.Type(h.CtrlZ)
		terminal.Expect("Stopped")
		wantStatus(terminal, inner, suspended())
		terminal.Enter("fg")
		wantEcho(terminal, "two")
		terminal.Type(h.CtrlC)
		wantStatus(terminal, inner, "130")
		terminal.Enter("exit 3")
		wantStatus(terminal, h.Prompt, "3")
		if output := terminal.Output(); strings.Contains(output, "bash: ") {
			w.T.Errorf("a shell complained: %q", output)
		}
	})
}

func TestScriptKeepsItsTerminalAfterARun(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter(`sh -c "$RUN bash --norc +o history -ic true; echo en''ded; ` + echoer + `"`)
		terminal.Expect("ended") // a named sandbox's shell would be given what is typed sooner
		wantEcho(terminal, "one")
		terminal.Type(h.CtrlD)
		wantStatus(terminal, h.Prompt, "0")
	})
}

func TestAKeyWaitsForAPagerThatHasNothingToShowYet(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter(`$RUN sh -c 'echo; sleep 1.2; echo' | { read; stty -icanon < /dev/tty; echo pag''ing; read; echo "ke""y $(head -c 1 /dev/tty)"; stty icanon < /dev/tty; }`)
		terminal.Expect("paging")
		terminal.Type("q")
		terminal.Expect("key q")
	})
}

func TestPagerReadsTheTerminalWhileTheCommandRuns(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter(`$RUN sh -c 'echo; until [ -e quit ]; do sleep 0.01; done' | { read; echo pag''ing; while read l; do echo "re""ad $l"; done < /dev/tty; touch quit; }`)
		terminal.Expect("paging") // a line that nobody reads goes to the command in the end
		wantEcho(terminal, "one")
		terminal.Type(h.CtrlD)
		wantStatus(terminal, h.Prompt, "0")
	})
}
