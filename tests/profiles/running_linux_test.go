package profiles

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// newSite returns the flag that gives a sandbox a proxy, and a name that this does not allow.
func newSite(w *h.World) (flag, name, fetch string) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, "reached\n") }))
	w.T.Cleanup(server.Close)
	address := server.Listener.Addr().String()
	name = strings.Replace(address, "127.0.0.1", "localhost", 1)
	return "--allow-domain=" + address, name, `curl -fs --noproxy "" http://` + name
}

func TestANewDomainReachesARunningCommand(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		flag, name, fetch := newSite(w)
		process := w.Start(w.Command("zuno", "run", flag, "-c", `for step in 1 2 3; do `+fetch+` || echo refused; until [ -e $step ]; do sleep 0.02; done; done`))
		process.Expect("refused\n")
		allow(w, "--allow-domain", name).WantCode(0)
		w.Write("1", "")
		process.Expect("reached\n")
		allow(w, "--reset").WantCode(0)
		w.Shell("touch 2 3")
		process.Wait().Want(0, "refused\nreached\nrefused\n")
		if log := w.Run("zuno", "audit", "list").Stdout; strings.Count(log, " domain ") != 1 {
			t.Errorf("the log is\n%s", log)
		}
	})
}

func TestAConfigThatCommandsCouldWriteAddsNoDomain(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		flag, name, fetch := newSite(w)
		w.Write("named.json", "{}")
		w.Env["ZUNO_CONFIG"] = w.Path("named.json")
		process := w.Start(w.Command("zuno", "run", flag, "-c", `echo started; until [ -e changed ]; do sleep 0.02; done; `+fetch+` || echo refused`))
		process.Expect("started\n")
		w.Write("named.json", `{"workspaces": {"`+w.Workspace+`": {"sandbox": {"allowedDomains": ["`+name+`"]}}}}`)
		w.Write("changed", "")
		process.Wait().Want(0, "started\nrefused\n")
		w.Run("zuno", "run", flag, "-c", fetch).Want(0, "reached\n")
	})
}

func TestThePromptAsksAboutADomain(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const prompt, question = "workspace> ", "[y/a/n] "
		flag, name, fetch := newSite(w)
		w.Write("fetch", fetch+" || echo refused")
		terminal := w.StartOnTerminal(w.Command("zuno", flag))
		enter := func(line string) {
			terminal.Expect(prompt)
			terminal.Type(line + "\r")
		}
		enter("echo still-$((1+1)) > /tmp/kept")
		for _, step := range [][2]string{{"n\n", "refused"}, {h.CtrlC, ""}, {"y\n", "reached"}} {
			enter("sh fetch")
			terminal.Expect("connecting to " + name)
			terminal.Expect(question)
			terminal.Type(step[0])
			terminal.Expect(step[1])
		}
		terminal.Expect(prompt)
		allow(w, "--allow-domain", name).WantCode(0)
		terminal.Type("sh fetch; cat /tmp/kept\r")
		terminal.Expect("reached\r\nstill-2")
		enter("/exit")
		if terminal.Wait().WantCode(0); strings.Count(terminal.Output(), question) != 3 || strings.Contains(terminal.Output(), "rebuilt") {
			t.Errorf("the terminal shows\n%s", terminal.Output())
		}
	})
}

func TestManagedPolicyLeavesNothingToAsk(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		flag, _, fetch := newSite(w)
		w.Write("$OUTSIDE/etc/zuno/zuno.json", `{"sandbox": {"allowedDomains": ["`+strings.TrimPrefix(flag, "--allow-domain=")+`"]}}`)
		terminal := w.StartOnTerminal(w.CommandOnHost(`mount --bind "$OUTSIDE/etc" /etc`, "zuno"))
		terminal.Expect("workspace> ")
		terminal.Type(fetch + "; echo code-$?\r")
		terminal.Expect("code-22")
	})
}
