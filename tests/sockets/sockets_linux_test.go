// Package sockets tests that a command's own Unix sockets work, and the host's stay
// shut, where Landlock cannot tell them apart.
package sockets

import (
	_ "embed"
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

//go:embed testdata/calls.py
var calls string

// The ways to run a script. In an old guest the last two both have the broker.
const (
	unconfined = ""
	brokered   = "testaid without landlock zuno run"
	byKernel   = "zuno run"
)

func run(w *h.World, how, flags, script string) h.Result {
	if how == unconfined {
		return w.Run("sh", "-c", script)
	}
	return w.Run(append(strings.Fields(w.Expand(how+" "+flags)), "-c", script)...)
}

func TestCallsBehaveAsTheyDoOutside(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ how, network string }{
		"unconfined": {unconfined, ""}, "loopback": {brokered, "loopback"}, "allow": {brokered, "allow"}, "Landlock": {byKernel, "allow"},
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			w.Write("calls.py", calls)
			run(w, c.how, "--write $OUTSIDE --network "+c.network, "EXTRA=$OUTSIDE python3 calls.py").Want(0, "done\n")
		})
	}
}

func TestASecondThreadCannotRedirectAConnection(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ what, server, network, connected string }{
		"address":          {"address", "$WORKSPACE/s", "deny", "true"},
		"abstract address": {"address", "@$WORKSPACE/s", "allow", "true"},
		"descriptor":       {"descriptor", "$WORKSPACE/s", "loopback", "false"},
		"link":             {"link", "$WORKSPACE/s", "deny", "true"},
		"file":             {"file", "$WORKSPACE/s", "allow", "false"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			for _, how := range []string{unconfined, brokered} {
				w := h.NewWorld(t, w.User)
				h.Listen("unix", c.server)(w)
				result := run(w, how, "--network "+c.network, "testaid swap "+c.what+` "$SERVER"`)
				if reached := h.ReachesServer()(w, result); reached != (how == unconfined) {
					t.Errorf("reached the server: %t; %s", reached, result)
				}
				if how == brokered {
					result.Want(0, c.connected+"\n")
				}
			}
		})
	}
}

func TestTheHostsSocketsStayShut(t *testing.T) {
	t.Parallel()
	const message = `python3 -c 'import socket as s, sys
for c in s.socket(s.AF_UNIX, s.%[1]s), s.socketpair(s.AF_UNIX, s.%[1]s)[0]:
	for send in lambda: c.sendto(b"x", sys.argv[1]), lambda: c.sendmsg([b"x"], [], 0, sys.argv[1]), lambda: c.connect(sys.argv[1]):
		try: send()
		except OSError: pass
print("tried")' "$SERVER"`
	const otherFamily = `python3 -c 'import ctypes, socket, sys
for family in range(64):
	c, to = socket.socket(socket.AF_UNIX), bytes([family, 0]) + sys.argv[1].encode()
	ctypes.CDLL(None).connect(c.fileno(), to, len(to))
print("tried")' "$SERVER"`
	for name, c := range map[string]struct{ network, flags, script string }{
		"by any family":      {"unix", "", otherFamily},
		"in a writable root": {"unix", "--write $OUTSIDE", `echo tried; testaid send unix "$SERVER"`},
		"over its own":       {"unix", "--write $OUTSIDE", `cd $OUTSIDE; testaid echo unix own; ln s own; echo tried; testaid send unix own`},
		"stream messages":    {"unix", "", strings.ReplaceAll(message, "%[1]s", "SOCK_STREAM")},
		"packet messages":    {"unixpacket", "", strings.ReplaceAll(message, "%[1]s", "SOCK_SEQPACKET")},
		"under a tracer":     {"unix", "--ptrace allow", `echo tried; strace -fo /dev/null testaid send unix "$SERVER"`},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			for _, how := range []string{unconfined, brokered} {
				w := h.NewWorld(t, w.User)
				h.Listen(c.network, "$OUTSIDE/s")(w)
				result := run(w, how, c.flags, c.script)
				if reached := h.ReachesServer()(w, result); reached != (how == unconfined) || !strings.Contains(result.Stdout, "tried") {
					t.Errorf("reached the server: %t; %s", reached, result)
				}
			}
		})
	}
}

func TestTheHintedSocketCanBeAllowed(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		h.Listen("unix", "$WORKSPACE/other")(w)
		h.Listen("unix", "$WORKSPACE/s")(w)
		const send = "testaid send unix s"
		refused := run(w, brokered, "", send).WantCode(1)
		_, flag, _ := strings.Cut(refused.Line("zuno: hint: "), "allow it with ")
		if flag != w.Expand("--allow-socket $SERVER\n") {
			t.Fatal(refused)
		}
		run(w, brokered, flag, "testaid send unix other").WantCode(1)
		if result := run(w, brokered, flag, send); !h.ReachesServer()(w, result) {
			t.Error(result)
		}
	})
}

// A broker that could not reach into commands would fail TCP too, so there is none.
func TestHostsThatCanHaveNoBroker(t *testing.T) {
	t.Parallel()
	for _, lacking := range []string{"listener", "pidfd_getfd"} {
		h.EachNamed(t, lacking, func(t *testing.T, w *h.World) {
			host := "testaid without " + lacking + " testaid without landlock zuno "
			h.Listen("unix", "$WORKSPACE/s")(w)
			result := run(w, host+"run", "--network loopback", `testaid echo tcp 127.0.0.1:0; testaid pair stream; testaid send unix s`).WantCode(1)
			if result.Stdout != "hello\nhello\n" || h.ReachesServer()(w, result) {
				t.Error(result)
			}
			run(w, host+"run", "--allow-socket s", "true").WantRefusal("unsupported_policy")
			if h.Decode[h.Report](w.Run(strings.Fields(host+"debug sandbox")...)).Capabilities.Has(t, h.OwnUnixSockets) {
				t.Error("the report claims own_unix_sockets")
			}
		})
	}
}

// The answers of a command's own listener would override the broker's.
func TestACommandCannotHaveAListener(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const script = "testaid without listener true"
		run(w, unconfined, "", script).Want(0, "")
		run(w, brokered, "--ptrace allow", script).WantCode(1)
	})
}

// An overlay numbers its files in its own way.
func TestADraftsOwnSocketsWork(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("lower/file", "")
		run(w, brokered, "--draft one", "testaid echo unix s; testaid echo unix lower/s").Want(0, "hello\nhello\n")
	})
}
