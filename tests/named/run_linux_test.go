package named

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func freePort(w *h.World) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.Must(err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func TestCommandsShareTmpLoopbackAndProcesses(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		port := freePort(w)
		w.StartSandbox("dev", "--publish", port)
		w.StartSandbox("other")
		w.Run(in("cd /tmp; echo shared > page; python3 -m http.server -b 127.0.0.1 "+port+" > log 2>&1 &")...).Want(0, "")
		fetch := "curl -s localhost:" + port + "/page"
		w.Eventually("the server", func() bool { return w.Run(in(fetch)...).Stdout == "shared\n" })
		response, err := http.Get("http://127.0.0.1:" + port + "/page")
		w.Must(err)
		defer response.Body.Close()
		if page, _ := io.ReadAll(response.Body); string(page) != "shared\n" {
			t.Errorf("the host got %q", page)
		}
		w.Env["ZUNO_IN"] = "dev"
		w.Run("zuno", "-c", "cat /tmp/page").Want(0, "shared\n")
		w.Run("zuno", "run", "--in", "other", "ls", "/tmp").Want(0, "")

		// A Git grant is for one command, which gets a sandbox of its own.
		w.Run(in("touch .git/granted; ls /tmp", "--allow-git-write")...).Want(0, "")
		w.Run(in("touch .git/later")...).WantCode(1)
		if !w.Exists(".git/granted") || w.Exists(".git/later") {
			t.Errorf("got %q", w.List(".git"))
		}
	})
}

func TestCommandsShareTheDraft(t *testing.T) {
	for name, wrapper := range map[string][]string{"this kernel": nil, "no Landlock": {"testaid", "without", "landlock"}} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Write("file", "old\n")
			w.T.Cleanup(func() { w.Shell(`chmod -R u+rwx "$HOME"`) })
			w.StartSandboxUnder(wrapper, "dev", "--draft", "login")
			w.Shell(`zuno run --in dev -c 'echo new > file; echo out > /dev/stdout; echo x > /dev/stdin; true' < file > log`)
			w.Run(in("cat file")...).Want(0, "new\n")
			w.Run(in("true", "--allow-git-write")...).WantCode(125)
			w.Run("zuno", "stop", "dev").Want(0, "")
			w.Run("zuno", "run", "--draft", "login", "cat", "file").Want(0, "new\n")
			if w.Read("file") != "old\n" || w.Read("log") != "out\n" {
				t.Errorf("the host has %q and %q", w.Read("file"), w.Read("log"))
			}
		})
	}
}

func TestASecretOfTheStartIsAStandInForEveryCaller(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const token = "t0ken-of-the-start-1a2b3c4d"
		w.Env["API_TOKEN"] = token
		w.StartSandbox("dev", "--secret", "API_TOKEN@api.example.invalid")
		with := w.Run(in("echo $API_TOKEN")...).WantCode(0).Stdout
		delete(w.Env, "API_TOKEN")
		if w.Run(in("echo $API_TOKEN")...).Want(0, with); len(with) < len(token) || strings.Contains(with, token) {
			t.Errorf("got %q", with)
		}
	})
}

func TestThePolicyIsTheOneOfTheStart(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.StartSandbox("dev", "--sandbox", "read-only")
		for _, flags := range [][]string{{"--sandbox", "workspace-write"}, {"--write", "."}, {"--hide", "x"}, {"--workspace", "."}, {"--agent", "plan"}, {"--auto"}, {"--prompt", "x"}} {
			w.Run(in("echo ran", flags...)...).WantRefusal("usage_error")
		}
		w.Run(append([]string{"env", "ZUNO_SANDBOX_HIDDEN_PATHS=x"}, in("echo ran")...)...).WantRefusal("usage_error")
		w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", `{"sandbox": {"mode": "workspace-write"}}`)
		if w.Run(in("touch made")...).WantCode(1); w.Exists("made") {
			t.Error("the workspace is writable")
		}
	})
}

func TestTheCallersDirectoryVariablesAndShellApply(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["ONLY_AT_START"] = "x"
		w.StartSandbox("dev")
		delete(w.Env, "ONLY_AT_START")
		const token = "t0ken-of-the-caller-9f8e7d"
		w.Mkdir("sub")
		w.Write("sub/file", token+"\n")
		w.Dir, w.Env["SHELL"], w.Env["PLAIN"], w.Env["API_TOKEN"] = w.Path("sub"), "/bin/bash", "plain", token
		w.Run(in(`echo "$PWD $PLAIN [$ONLY_AT_START$API_TOKEN] ${BASH:+bash}"`)...).Want(0, w.Dir+" plain [] bash\n")
		w.Run("zuno", "run", "--in", "dev", "-ec", `echo "$0 $1"; false; echo on`, "name", "one").Want(1, "name one\n")
		w.Run("bash", "-c", "zuno run --in dev cat <(echo substituted)").Want(0, "substituted\n")
		w.Run(in("cat file")...).Want(0, token+"\n")
		if result := w.Run(in("cat file; : "+token, "--redact")...).WantCode(0); result.Stdout == "" || strings.Contains(result.Stdout, token) {
			t.Errorf("got %s", result)
		}
		for range 2 {
			w.Run(in("true", "--explain")...).WantCode(0).WantWarning("API_TOKEN")
		}
		if log := w.Shell("zuno audit list --json"); strings.Contains(log, token) || !strings.Contains(log, "cat file; : ") {
			t.Errorf("the log has %s", log)
		}
		w.Dir = w.TempDir("/tmp")
		w.Run(in("echo ran")...).WantRefusal("invalid_path")
	})
}

func TestGatesLogAndHintsAreThoseOfAnyRun(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", `{"permission": {"rules": {"shell": {"touch denied": "deny", "touch asked": "ask"}}}}`)
		w.StartSandbox("dev")
		for _, argv := range [][]string{{"touch", "denied"}, {"touch", "asked"}, {"no-such-program"}, {"--timeout", "50ms", "sleep", "600"}, {"sh", "-c", "exit 7"}} {
			fresh, named := w.Run(append([]string{"zuno", "run"}, argv...)...), w.Run(append([]string{"zuno", "run", "--in", "dev"}, argv...)...)
			type record struct {
				Surface, Agent, Workspace, Outcome, AllowedBy, Code, Detail string
				Command                                                     []string
				Requested, Effective                                        json.RawMessage
			}
			last := h.Decode[[2]record](w.Run("sh", "-c", `echo "[$(zuno audit list --json | tail -2 | paste -sd,)]"`))
			if fresh.Code == 0 || fresh.Code != named.Code || fresh.Stderr != named.Stderr || !reflect.DeepEqual(last[0], last[1]) {
				t.Errorf("fresh: %s\nnamed: %s\nlog: %s", fresh, named, last)
			}
		}
		w.Run("zuno", "audit", "verify").WantCode(0)
		hinted := w.Run(in(`mkdir "$OUTSIDE/dir"`, "--explain")...).WantCode(1)
		wantSaid(w, hinted, "--write")
		wantSaid(w, hinted, "`zuno start`")
	})
}

func TestATimeoutCannotLiftTheSandboxs(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.StartSandbox("dev", "--timeout", "100ms")
		w.Run(in("sleep 600", "--timeout", "0")...).WantCode(124)
		w.Run(in("sleep 600", "--timeout", "1h")...).WantCode(124)
	})
}

func TestAKilledCallerEndsItsOwnCommandOnly(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		daemon(w)
		killed := w.Start(w.Command(in("setsid " + holding("child") + " & " + holding("killed"))...))
		onTerminal := w.StartOnTerminal(w.Command(in(holding("terminal"))...))
		other := w.Start(w.Command(in(holding("other"))...))
		w.AwaitFiles("killed.up", "child.up", "other.up", "terminal.up")
		killed.Signal(syscall.SIGKILL)
		onTerminal.Signal(syscall.SIGKILL)
		w.Eventually("their commands to end", func() bool { return !lives(w, "killed") && !lives(w, "child") && !lives(w, "terminal") })
		if !lives(w, "server") || !lives(w, "other") || !other.Running() {
			t.Error("another command was ended")
		}
	})
}

func TestFilesAreHandedOverOrElseKeepGettingOutput(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		w.Env["IN"] = w.Path("in")
		if h.ZunoRun().Capabilities(w).Has(t, "direct_stdin_file") {
			w.Env["IN"] = w.Path("$OUTSIDE/in")
		}
		w.Write("$IN", "")
		got := w.Shell(`zuno run --in dev stat -L -c %i /dev/stdin /dev/stdout < "$IN" > out; cat out`)
		if want := w.Shell(`stat -c %i "$IN" out`); got != want {
			t.Errorf("got the inodes %q, want %q", got, want)
		}
		w.Shell(`zuno run --in dev -c 'echo 1; echo 2 >&2; echo 3; (until [ -e go ]; do sleep 0.01; done; echo late) &' > "$OUTSIDE/log" 2>&1; touch go`)
		w.Eventually("the background process's output", func() bool { return w.Read("$OUTSIDE/log") == "1\n2\n3\nlate\n" })
	})
}

func TestOnlyTheSameUserFromOutsideAnySandbox(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.StartSandbox("dev")
		call := in("touch ran")
		if seen := w.Run("zuno", "run", "--read", w.Home, "-c", "ls "+socket); seen.Code == 0 {
			t.Errorf("a sandbox sees the socket: %s", seen)
		}
		w.Run(in("ls " + socket)...).WantCode(2)
		w.Run(in("zuno run --in dev touch ran")...).WantRefusal("unsupported_policy")
		w.Run(in("zuno stop dev")...).WantRefusal("unsupported_policy")

		// A second name puts the socket where a sandbox can be given it, and PID 1's name is what
		// the caller's own check goes by. Only the holder is left to refuse.
		w.Shell(`mkdir -p "$OUTSIDE/sandboxes"; ln "` + socket + `" "$OUTSIDE/sandboxes"`)
		w.Shell(`cp "$(command -v zuno)" "$OUTSIDE/zuno"; sed -i s,/proc/1/comm,/proc/1/none, "$OUTSIDE/zuno"`)
		inner := slices.Concat([]string{"env", "ZUNO_STATE_DIR=" + w.Outside, w.Path("$OUTSIDE/zuno")}, call[1:])
		allow := []string{"--allow-socket", w.Path("$OUTSIDE/sandboxes/dev.sock")}
		w.StartSandbox("other", allow...)
		for _, outer := range [][]string{
			slices.Concat([]string{"zuno", "run"}, allow),
			slices.Concat([]string{"testaid", "without", "landlock", "zuno", "run"}, allow), // through the broker
			{"zuno", "run", "--in", "other"},
			{"bwrap", "--dev-bind", "/", "/"},
			{"setpriv", "--no-new-privs"},
		} {
			wantSaid(w, w.Run(slices.Concat(outer, inner)...).WantCode(126), "cannot be used from inside a sandbox")
		}
		if !w.User.IsRoot() && syscall.Geteuid() == 0 {
			cmd := w.Command(call...)
			cmd.SysProcAttr.Credential = nil
			wantSaid(w, w.Start(cmd).Wait().WantCode(126), "another user's")
		}
		if w.Exists("ran") {
			t.Error("a command ran")
		}
		w.Run(inner...).Want(0, "")
		if mode := w.Shell(`stat -c %a "` + socket + `" "$(dirname "` + socket + `")"`); !w.Exists("ran") || mode != "600\n700\n" {
			t.Errorf("the control did not run, or the modes are %q", mode)
		}
	})
}

func TestWhatCannotWorkInANamedSandboxGetsNoOther(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["ZUNO_IN"] = "dev"
		w.StartSandbox("dev", "--sandbox", "read-only")
		for _, rest := range []string{"", "try -- true", "mcp", "acp", "serve"} {
			w.Run("sh", "-c", "exec zuno "+rest).WantRefusal("usage_error")
		}
	})
}

func TestAClientOfAServerThatCouldNotListenIsToldOfLoopback(t *testing.T) {
	withDev(t, func(_ *testing.T, w *h.World) {
		wantSaid(w, w.Run("zuno", "run", "--in", "dev", "--", "curl", "-s", "localhost:"+freePort(w)), "--network loopback")
	})
}
