package named

import (
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// onBash runs a dialogue with an interactive shell, whose `zuno` uses the sandbox "dev".
func onBash(t *testing.T, dialogue func(*h.World, *h.Terminal)) {
	t.Helper()
	withDev(t, func(_ *testing.T, w *h.World) {
		w.Env["ZUNO_IN"] = "dev"
		dialogue(w, w.InteractiveBash())
	})
}

func TestAServerStartedOnATerminalLivesOnWithoutIt(t *testing.T) {
	onBash(t, func(w *h.World, terminal *h.Terminal) {
		terminal.Enter(`zuno -c "exec 3<&0; { cat <&3 > read; cat /dev/tty >> read; ` + holding("server") + `; } 2> /dev/null &"`)
		terminal.Expect(h.Prompt)
		terminal.Enter("echo for the $((1+1))nd shell")
		terminal.Expect("for the 2nd shell")
		if w.AwaitFiles("server.up"); w.Read("read") != "" || !lives(w, "server") {
			w.T.Errorf("it read %q; it lives: %v", w.Read("read"), lives(w, "server"))
		}
	})
}

func TestAStoppedCommandGoesOnWhenItsCallerHasNoControllingTerminal(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.StartSandbox("test")
		terminal := w.StartOnTerminal(w.Command("setsid", "-w", "sh", "-c", `echo $$ >pid; exec zuno run --in test -c 'echo stops; kill -TSTP $$; echo goes on'`))
		terminal.Expect("stops")
		time.Sleep(200 * time.Millisecond) // for the caller to hear of it
		w.Eventually("the command to go on", func() bool {
			w.Shell("kill -CONT $(cat pid) || true")
			return strings.Contains(terminal.Output(), "goes on")
		})
		terminal.Wait().WantCode(0)
	})
}

func TestNoCommandReachesAnothersTerminal(t *testing.T) {
	t.Parallel()
	const reach = `for file in /proc/[0-9]*/fd/* /dev/pts/[0-9]* /dev/console /dev/tty; do
		[ -c $file ] && [ "$(stat -L -c %t $file)" != 1 ] && (echo intruder > $file || : < $file) && echo $file
	done 2> /dev/null; true`
	for name, wrapper := range map[string][]string{"this kernel": nil, "no Landlock": {"testaid", "without", "landlock"}} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.StartSandboxUnder(wrapper, "dev")
			terminal := w.StartOnTerminal(w.Command(in(`echo up; read line; ` + reach)...))
			terminal.Expect("up")
			w.Run(in(reach)...).Want(0, "")
			if strings.Contains(terminal.Output(), "intruder") {
				t.Errorf("the terminal shows %q", terminal.Output())
			}
			terminal.Type("\n")
			terminal.Expect("intruder") // the same script reaches a command's own
		})
	}
}

func TestATerminalsLeaderGivesAwayNothing(t *testing.T) {
	t.Parallel()
	for name, wrapper := range map[string][]string{"this host": nil, "no join": {"testaid", "without", "setns"}} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			// The programs are the user's own, in the private home.
			w.Shell(`mkdir "$HOME/programs"; cp "$(dirname "$(command -v zuno)")"/zuno* "$HOME/programs"`)
			w.T.Cleanup(func() { w.Run("zuno", "stop", "dev") })
			w.Run(append(wrapper, w.Path("$HOME/programs/zuno"), "start", "dev")...).Want(0, "")
			for range 2 {
				const script = `chmod 0 /proc/$PPID/exe; ls -m /proc/$$/fd; cat "$1"; echo "$GODEBUG."`
				terminal := w.StartOnTerminal(w.Command("bash", "-c", `GODEBUG=inittrace=1 zuno run --in dev sh -c "$0" sh <(echo piped) 2> /dev/null`, script))
				terminal.Expect("0, 1, 2, 63\r\npiped\r\ninittrace=1.")
				terminal.Wait().WantCode(0)
			}
			w.Shell(`test "$(stat -c %a "$HOME/programs/zuno-shell")" != 0`)
		})
	}
}

func TestAFullScreenProgramGetsKeysAndLeavesTheModesAsTheyWere(t *testing.T) {
	onBash(t, func(w *h.World, terminal *h.Terminal) {
		w.Write("screen.py", `import curses
def show(screen):
    curses.raw()
    screen.addstr("ready")
    open("keys", "w").write(str([screen.getch() for _ in range(3)]))
curses.wrapper(show)`)
		terminal.Enter("stty -g > before; TERM=vt100 zuno run python3 screen.py; stty -g > after")
		terminal.Expect("ready")
		terminal.Type("q" + h.CtrlC + h.CtrlZ)
		terminal.Expect(h.Prompt)
		if w.Read("keys") != "[113, 3, 26]" || w.Read("before") != w.Read("after") {
			w.T.Errorf("got %q, and the modes went from %q to %q", w.Read("keys"), w.Read("before"), w.Read("after"))
		}
	})
}

func TestAPasswordIsNotEchoed(t *testing.T) {
	onBash(t, func(w *h.World, terminal *h.Terminal) {
		terminal.Enter(`zuno -c 'stty -echo; echo Password:; read it; stty echo; echo "$it" > typed'`)
		terminal.Expect("Password:")
		terminal.Type("hunter2\n")
		terminal.Expect(h.Prompt)
		if output := terminal.Output(); w.Read("typed") != "hunter2\n" || strings.Contains(output, "hunter2") || strings.Contains(output, "\r\r") {
			w.T.Errorf("got %q, and the terminal shows %q", w.Read("typed"), output)
		}
	})
}

func TestWhatIsTypedAheadIsLeftForTheShell(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Type("zuno run true\necho $((6*7))\n")
		terminal.Expect("42")
	})
}

func TestACommandThatPollsGetsItsInput(t *testing.T) {
	onBash(t, func(_ *h.World, terminal *h.Terminal) {
		terminal.Enter(`zuno run bash -c 'echo up; until read -t 0; do sleep 0.01; done; read line; echo "got $line"'`)
		terminal.Expect("up")
		terminal.Type("it\n")
		terminal.Expect("got it")
	})
}
