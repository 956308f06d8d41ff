// Package prompt tests the interactive prompt on a real terminal.
package prompt

import (
	"os"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

const ready = "> "

func open(w *h.World, flags ...string) *h.Terminal {
	terminal := w.StartOnTerminal(w.Command(append([]string{"zuno"}, flags...)...))
	return widen(terminal)
}

// widen keeps the editor from wrapping the lines that the tests type.
func widen(terminal *h.Terminal) *h.Terminal {
	terminal.Expect(ready)
	terminal.Resize(31, 301)
	say(terminal, "", "")
	return terminal
}

// say enters a line, and waits for the answer and the next prompt.
func say(terminal *h.Terminal, line, answer string) {
	terminal.Enter(line)
	terminal.Expect(answer)
	terminal.Expect(ready)
}

// press is say for keys that are not echoed as they are.
func press(terminal *h.Terminal, keys, answer string) {
	terminal.Type(keys + "\r")
	terminal.Expect("\r\n")
	terminal.Expect(answer)
	terminal.Expect(ready)
}

func eachShell(t *testing.T, test func(*h.World)) {
	for _, shell := range []string{"dash", "bash", "zsh"} {
		h.EachNamed(t, shell, func(_ *testing.T, w *h.World) {
			w.Env["SHELL"] = "/bin/" + shell
			test(w)
		})
	}
}

func TestCommandsAreConfinedAndKeepTheDirectory(t *testing.T) {
	eachShell(t, func(w *h.World) {
		terminal := open(w)
		say(terminal, "mkdir -p 'a b/c' && cd 'a b'", "zuno build [workspace-write net:deny] a b")
		say(terminal, "cd c; touch here $OUTSIDE/escaped", "Read-only")
		say(terminal, "cd -; ls /proc/self/fd | xargs", "0 1 2 3\r\n")
		say(terminal, "/status", w.Path("a b")+"\r\n")
		say(terminal, "(exit 7)", "")
		terminal.Type(h.CtrlD)
		terminal.Wait().WantCode(7)
		if !w.Exists("a b/c/here") || w.Exists("$OUTSIDE/escaped") {
			w.T.Errorf("wrong writes:\n%s", terminal.Output())
		}
	})
}

func TestAVanishedDirectoryRunsNothingElsewhere(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		terminal := open(w)
		say(terminal, "mkdir gone; cd gone; rmdir ../gone", "")
		say(terminal, "touch misplaced", "the working directory is now")
		say(terminal, "touch placed", "")
		if w.Exists("misplaced") || !w.Exists("placed") {
			t.Errorf("wrong writes:\n%s", terminal.Output())
		}
	})
}

func TestAgents(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		terminal := open(w)
		say(terminal, "/agent plan", "zuno plan [read-only")
		say(terminal, "touch planned", "Read-only")
		say(terminal, "/agent biuld", "the agent is still plan")
		say(terminal, "/agnet", "/agent")
		say(terminal, "/help", "/status")
		say(terminal, "/agent build", "zuno build [workspace-write")
		say(terminal, "touch built", "")
		terminal.Enter("/exit")
		terminal.Wait().WantCode(0)
		if w.Exists("planned") || !w.Exists("built") {
			t.Errorf("wrong writes:\n%s", terminal.Output())
		}
	})
}

func TestAnAgentThatCannotHaveAShellIsRefused(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Dir = w.Home
		terminal := open(w, "--agent", "plan")
		terminal.Enter("/agent build")
		terminal.Expect("invalid_policy")
		terminal.Expect("zuno plan [read-only")
	})
}

func TestAnUnconfinedPromptSaysSo(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		terminal := open(w, "--sandbox", "danger-full-access")
		say(terminal, "touch $OUTSIDE/free", "zuno build [UNCONFINED")
		w.AwaitFiles("$OUTSIDE/free")
		say(terminal, "/agent plan", "zuno plan [read-only")
	})
}

func TestCtrlC(t *testing.T) {
	eachShell(t, func(w *h.World) {
		terminal := open(w)
		terminal.Type("touch abandoned" + h.CtrlC)
		terminal.Expect("\n")
		terminal.Expect(ready)
		for _, line := range []string{"sh -c 'echo $((6*7)); exec sleep 600'; touch abandoned", "echo $((6*7)); while :; do :; done"} {
			terminal.Enter(line)
			terminal.Expect("42")
			terminal.Type(h.CtrlC)
			terminal.Expect(ready)
		}
		// A program that takes Ctrl-C itself carries on.
		terminal.Enter(`sh -c 'trap "echo \$((1+1))nd" INT; echo $((6*7)); until read x; do :; done; echo "got $x"'`)
		terminal.Expect("42")
		terminal.Type(h.CtrlC)
		terminal.Expect("2nd")
		say(terminal, "more", "got more")
		if w.Exists("abandoned") {
			w.T.Error("an interrupted line ran")
		}
	})
}

func TestEditingAndHistory(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const up, left = "\x1b[A", "\x1b[D"
		terminal := open(w)
		say(terminal, "echo $((20+1))", "21")
		terminal.Type(up + left + left + "0\r")
		terminal.Expect("30\r\n")
		terminal.Expect(ready)
		press(terminal, "echo "+strings.Repeat("x", 5000)+" | wc -c", "5001")
		terminal.Type(pasted("touch cut #"+strings.Repeat("x", 1<<20)) + "\r")
		terminal.Expect("too long")
		if w.Exists("cut") {
			w.T.Error("a line that was cut short ran")
		}
	})
}

func TestTheTerminalIsAlwaysRestored(t *testing.T) {
	for name, end := range map[string]func(*h.World, *h.Terminal){
		"end of input": func(_ *h.World, terminal *h.Terminal) { terminal.Type(h.CtrlD) },
		"TERM at the prompt": func(w *h.World, _ *h.Terminal) {
			w.Shell("kill $(cat $OUTSIDE/pid)")
		},
		"TERM in a full-screen program": func(w *h.World, terminal *h.Terminal) {
			terminal.Enter("stty raw -echo; echo $((6*7)); sleep 600")
			terminal.Expect("42")
			w.Shell("kill $(cat $OUTSIDE/pid)")
		},
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			terminal := w.StartOnTerminal(w.Command("sh", "-c",
				`before=$(stty -g); sh -c 'echo $$ > $OUTSIDE/pid; exec zuno'; test "$before" = "$(stty -g)"`))
			widen(terminal)
			say(terminal, "stty raw -echo; stty size; kill -KILL $$", "31 301")
			say(terminal, "stty -a | grep -c -- ' -echo '", "0\r\n")
			end(w, terminal)
			terminal.Wait().WantCode(0)
		})
	}
}

func TestAShellInsideGivesTheTerminalBack(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		terminal := open(w)
		terminal.Enter("PS1='in$((1+1))$ ' bash --norc -i")
		terminal.Expect("in2$ ")
		say(terminal, "exit", "")
		say(terminal, "echo $((6*7))", "42")
		terminal.Signal(syscall.SIGHUP)
		terminal.Wait().WantCode(129)
	})
}

func TestPipedLines(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		cmd := w.Command("zuno")
		cmd.Stdin = strings.NewReader("mkdir d\r\ncd d\n\nread x; echo \"$x ${PWD##*/}\"\ndata\nexit 3")
		w.Start(cmd).Wait().Want(3, "data d\n")
	})
}

func TestAnApprovalCanBeInterrupted(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		terminal := w.StartOnTerminal(w.Command("zuno", "--permission-mode=strict"))
		terminal.Expect(ready)
		terminal.Enter("touch ran")
		terminal.Expect("[y/a/n] ")
		terminal.Type("y" + h.CtrlC)
		terminal.Expect("not approved")
		terminal.Expect(ready)
		terminal.Enter("touch ran")
		terminal.Expect("[y/a/n] ")
		terminal.Signal(syscall.SIGHUP)
		if terminal.Wait().WantCode(129); w.Exists("ran") {
			t.Error("the command ran")
		}
	})
}

func TestADirectoryInThePrivateTmp(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		terminal := open(w, "--permission-mode=allow_all")
		say(terminal, "mkdir /tmp/mine; cd /tmp/mine; git init -q; touch a", "")
		// The grant is for the workspace's repository, so this stays in the warm sandbox.
		say(terminal, "git add a", "")
		say(terminal, "git status --short", "A")
		say(terminal, "git -C "+w.Workspace+" add -A", "from the workspace")
		w.Shell(`ln -s "$OUTSIDE" .agents`) // a link cannot be mounted on
		say(terminal, "touch misplaced", "the sandbox was rebuilt")
		say(terminal, "touch placed", "")
		if w.Exists("misplaced") || !w.Exists("placed") {
			t.Errorf("wrong writes:\n%s", terminal.Output())
		}
	})
}
