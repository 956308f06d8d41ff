package prompt

import (
	"fmt"
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

const state = "$HOME/.local/state/zuno/"

func pasted(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

func TestContinuationAndPasting(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		terminal := open(w)
		press(terminal, "for i in 1 2; do\recho \"$i\r\"\rdone |\rtr -d '\\n' | cat - /dev/fd/5 5<<E\r3\rE", "123\r\n")
		terminal.Type(pasted("touch a\rtouch b\r") + h.CtrlC)
		terminal.Expect("^C")
		terminal.Expect(ready)
		press(terminal, pasted("x=4\recho\t$((x*11))\r"), "44\r\n")
		if w.Exists("a") || w.Exists("b") {
			t.Error("a paste ran without Enter")
		}
	})
}

func TestCompletion(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("my dir/it's $(touch ran)\n\x1b[31m日本", "found it\n")
		w.Write("my dir/hidden-one", "")
		w.Write("pair-a", "")
		w.Write("pair-b", "")
		w.Write("$HOME/.ssh/id_secret", "")
		w.Write("$HOME/private-notes", "")
		terminal := open(w, "--hide", w.Path("my dir/hidden-one"))
		for _, keys := range []string{"cat my\t\t", "cat 'my\t\t", "cat <\"my\t\t"} {
			press(terminal, keys, "found it")
		}
		say(terminal, "mkdir /tmp/only-inside; printf '#!/bin/sh\\necho $((6*7))' >/tmp/only-inside/unusual; chmod +x /tmp/*/unusual", "")
		press(terminal, "PATH=$PATH:/tmp/only-i\t", "")
		press(terminal, "true && unusu\t", "42")
		press(terminal, "/explain unusu\t", "42")
		say(terminal, "echo fi''rst >k=v.txt; echo se''cond >'a$b.txt'; rare_function() { echo th''ird; }", "")
		for keys, want := range map[string]string{"cat k=\t": "first", "cat a$\t": "second", "cat \"a$\t": "second", "rare_f\t": "third"} {
			press(terminal, keys, want)
		}
		press(terminal, "/stat\t", "permissions")
		press(terminal, "echo pa\t\tb", "pair-a  pair-b")
		terminal.Expect("pair-b\r\n")
		terminal.Expect(ready)
		press(terminal, "echo ~/.ssh/i\t ~/priv\t $((1+1))nd", "2nd")
		if out := terminal.Output(); strings.Contains(out, "id_secret") || strings.Contains(out, "private-notes") || strings.Contains(out, "\x1b[31m") || w.Exists("ran") {
			t.Errorf("it showed or ran too much:\n%q", out)
		}
	})
}

func TestHistoryLastsAndIsShared(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write(state+"history", strings.Repeat("\": an old line\"\n", 20000)+"\"cut sho")
		one, other := open(w), open(w)
		for i := range 5 {
			one.Type(fmt.Sprintf("echo '%d\r' $((6*7))\r", i))
			press(other, fmt.Sprint(": other ", i), "")
			one.Expect(" 42")
			one.Expect(ready)
		}
		press(one, " : not saved", "")
		if got := w.Shell(`f=` + state + `history; stat -c %a $f; wc -l <$f; grep -c '^".*"$' $f`); got != "600\n10\n10\n" {
			t.Errorf("the history is %q:\n%s", got, w.Read(state+"history"))
		}
		press(open(w), "'3\x12", "3\r\n 42")
	})
}

// The screen is judged by a real terminal emulator.
func TestWideAndWrappedLinesOnTheScreen(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		tmux := func(args ...string) string {
			return w.Start(w.Command(append([]string{"tmux", "-u", "-S", w.Path("$OUTSIDE/tmux")}, args...)...)).Wait().Stdout
		}
		want := func(screen, cursor string) {
			t.Helper()
			var got string
			for start := time.Now(); time.Since(start) < 20*time.Second; time.Sleep(10 * time.Millisecond) {
				if got = strings.TrimRight(tmux("capture-pane", "-p"), "\n") + "@" + tmux("display", "-p", "#{cursor_x},#{cursor_y}"); got == screen+"@"+cursor+"\n" {
					return
				}
			}
			t.Fatalf("the screen is:\n%s\nwant:\n%s@%s", got, screen, cursor)
		}
		w.Env["LANG"], w.Dir = "C.UTF-8", w.Path("w")
		w.Mkdir("w")
		tmux("new-session", "-d", "-x", "50", "-y", "5", "zuno")
		defer tmux("kill-server")
		const label = "zuno build [workspace-write net:deny] w>"
		want(label, "41,0")
		tmux("send-keys", "-l", ": 日本語のテキスト e\u0301")
		want(label+" : 日本語\nのテキスト e\u0301", "12,1")
		tmux("send-keys", "BSpace", "C-a", "Right", "x")
		want(label+" :x 日本語\nのテキスト", "43,0")
		tmux("send-keys", "C-e", "BSpace", "BSpace", "BSpace", "BSpace", "BSpace", "BSpace")
		want(label+" :x 日本語", "0,1")
		tmux("send-keys", "BSpace")
		want(label+" :x 日本", "48,0")
		tmux("send-keys", "-l", pasted("\r1\r2\r3\r4\r5\r6"))
		want("... 2\n... 3\n... 4\n... 5\n... 6", "5,4")
		tmux("send-keys", "Up", "Up", "Up", "Up", "Up", "Up")
		want(label+" :x 日本\n... 1\n... 2\n... 3\n... 4", "48,0")
		// A shorter text is shown whole, however far the last one had scrolled.
		tmux("send-keys", "Down", "Down", "Down", "Down", "Down", "Down", "C-c")
		tmux("send-keys", "-l", pasted(": a\r: mark-b")+"\r"+pasted(": mark\r#\r#\r#\r#\r#\r#")+"\r")
		w.Eventually("both to be saved", func() bool { return w.Exists(state+"history") && strings.Count(w.Read(state+"history"), "mark") == 2 })
		want("... #\n... #\n... #\n... #\n"+label, "41,4")
		tmux("send-keys", "C-r", "mark", "-b")
		want("search for 'mark-b': : a\n... : mark-b", "12,1")
	})
}

func TestCtrlRSearchesAsYouType(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const ctrlR, ctrlG, end = "\x12", "\x07", "\x05"
		terminal := open(w)
		for _, word := range []string{"apple", "apricot", "plum"} {
			press(terminal, "echo "+word+" >> log", "")
		}
		for _, keys := range []string{
			ctrlR + "app",
			ctrlR + "ap" + ctrlR,
			ctrlR + "px\x7flu",
			ctrlR + "plum" + end + "; echo edited >> log",
			"echo kept >> log" + ctrlR + ctrlG,
			ctrlR + "after\x7f\x7f\x7f\x7fpple\x1b; echo escaped >> log",
			ctrlR + "plum >" + ctrlR + ctrlR + ctrlR, // past an entry that is the same
			ctrlR + "apricot\x1bb\x0blog",            // Alt-B still moves
			ctrlR + "nothing has this\recho after >> log",
		} {
			press(terminal, keys, "")
		}
		if got, want := strings.Fields(w.Read("log")), "apple apricot plum apple apricot plum plum edited kept apple escaped plum apricot after"; strings.Join(got, " ") != want {
			t.Errorf("ran %q, want %s", got, want)
		}
	})
}
