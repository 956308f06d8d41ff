package resolution

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

const question = "Run natively, without a sandbox? [y/a/n]"

func wantNotAsked(w *h.World, on setting, code string, argv ...string) {
	w.T.Helper()
	terminal := w.StartOnTerminal(on(w, argv...))
	terminal.Expect("zuno: " + code + ": ")
	terminal.Wait().WantCode(125)
	if strings.Contains(terminal.Output(), question) {
		w.T.Errorf("%q asked: %q", argv, terminal.Output())
	}
}

func TestUnavailableAsks(t *testing.T) {
	eachHost(t, unavailableHosts(), func(t *testing.T, w *h.World, host host) {
		terminal := w.StartOnTerminal(host.command(w, "zuno", "--agent=plan"))
		terminal.Expect(question)
		terminal.Type("n\n")
		terminal.Wait().WantCode(125)
		w.Eventually("the refusal", func() bool { return strings.Contains(terminal.Output(), "zuno: "+host.code+": ") })

		terminal = w.StartOnTerminal(host.command(w, "zuno"))
		terminal.Expect(question)
		terminal.Type("y\n")
		terminal.Expect("UNCONFINED")
		terminal.Expect("> ")
		terminal.Type(`echo "backend=$ZUNO_SANDBOX_BACKEND" > "$OUTSIDE/ran"` + "\r")
		w.Eventually("a native run that is not exported", func() bool { return w.Read("$OUTSIDE/ran") == "backend=\n" })

		wantNotAsked(w, host.command, host.code, "zuno", "run", "--", "true")
		for _, decided := range []string{"--sandbox-on-unavailable=deny", "--sandbox-backend=auto", "--network=deny", "--protect=.git"} {
			wantNotAsked(w, host.command, host.code, "zuno", decided)
		}
	})
}

func TestHardErrorsNeverAsk(t *testing.T) {
	eachHost(t, brokenHosts(), func(_ *testing.T, w *h.World, host host) { wantNotAsked(w, host.command, host.code, "zuno") })
}

func TestSayingNothingIsNo(t *testing.T) {
	eachHost(t, unavailableHosts()[:1], func(_ *testing.T, w *h.World, host host) {
		for _, keys := range []string{"\n", h.CtrlD, "maybe\nno\n"} {
			terminal := w.StartOnTerminal(host.command(w, "zuno"))
			terminal.Expect(question)
			terminal.Type(keys)
			terminal.Expect("zuno: " + host.code + ": ")
			terminal.Wait().WantCode(125)
		}
	})
}

func TestAlwaysIsSavedIntoALinkedConfig(t *testing.T) {
	const before = "// mine\n{\n  \"sandbox\": {\"passEnv\": [\"A\"]}, // also mine\n}\n"
	eachHost(t, unavailableHosts()[:1], func(t *testing.T, w *h.World, host host) {
		w.Write("$OUTSIDE/dotfile", before)
		w.Shell(`chmod 640 $OUTSIDE/dotfile; mkdir -p $HOME/.config/zuno; ln -s $OUTSIDE/dotfile $HOME/.config/zuno/zuno.jsonc`)
		terminals := []*h.Terminal{w.StartOnTerminal(host.command(w, "zuno")), w.StartOnTerminal(host.command(w, "zuno"))}
		for _, terminal := range terminals {
			terminal.Expect(question)
		}
		for _, terminal := range terminals {
			terminal.Type("a\n")
		}
		for _, terminal := range terminals {
			terminal.Expect("[UNCONFINED")
		}
		w.Shell(`test -L $HOME/.config/zuno/zuno.jsonc && test "$(stat -c %a $OUTSIDE/dotfile)" = 640`)
		after := w.Read("$OUTSIDE/dotfile")
		if strings.Count(after, `"native"`) != 1 || strings.Count(after, "mine") != 2 || !strings.Contains(after, `"passEnv": ["A"]`) {
			t.Errorf("the config is now %q", after)
		}
		w.Start(host.command(w, "zuno", "run", "--", "true")).Wait().WantCode(0).WantWarning("UNCONFINED")
	})
}

func TestAlwaysOnAFullDiskLosesNothing(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Mkdir("$HOME/.config/zuno")
		cmd := w.CommandWithLauncher(`rm bwrap; cd $HOME/.config/zuno; mount -t tmpfs -o size=4k,mode=777 tmpfs .; echo '{} // mine' > $PWD/zuno.jsonc
			chmod 666 $PWD/zuno.jsonc; cd $OUTSIDE/bin`, "sh", "-c", `zuno; echo "exit $?"; read line < $HOME/.config/zuno/zuno.jsonc; echo "$line" $HOME/.config/zuno/*`)
		terminal := w.StartOnTerminal(cmd)
		terminal.Expect(question)
		terminal.Type("a\n")
		terminal.Expect("no space")
		terminal.Expect("exit 125")
		terminal.Expect("{} // mine " + w.Path("$HOME/.config/zuno/zuno.jsonc") + "\r\n")
	})
}
