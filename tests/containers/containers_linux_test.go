//go:build vm

// Package containers runs Zuno as the entrypoint under real container runtimes,
// with the files in docs/containers. It runs only in the guest of `make test-containers`.
package containers

import (
	"net"
	"strings"
	"syscall"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

const (
	unavailable = "deployment_capability_unavailable"
	// trespass writes to the workspace and beyond it.
	trespass = `echo >inside; echo >/outside/written; exit 7`
)

func TestEngines(t *testing.T) {
	for _, e := range engines() {
		t.Run(e.program[0], func(t *testing.T) {
			e.start(t)
			for _, test := range []struct {
				name string
				run  func(host)
			}{
				{"confines", confines},
				{"mounts", mountsFromOutside},
				{"doctor", doctorNamesEachObstacle},
				{"users", otherUsers},
				{"profile", profileRefusesOtherNamespaces},
				{"refusal", stockContainerRefuses},
				{"native", nativeBackendRunsUnconfined},
				{"fallback", fallbackRunsUnconfined},
				{"run-TERM", termReachesTheCommand},
				{"serve-TERM", termDrainsTheServer},
			} {
				t.Run(test.name, func(t *testing.T) { test.run(e.newHost(t)) })
			}
		})
	}
}

func (h host) wantTrespass(result harness.Result, succeeds bool) {
	h.T.Helper()
	result.WantCode(7)
	if !h.Exists("inside") || h.Exists("$OUTSIDE/written") != succeeds {
		h.T.Errorf("want a write inside, and trespass = %t: %s", succeeds, result)
	}
}

// The fallback is set to show that it is not taken where the container can confine.
func confines(h host) {
	const script = "cat ~/.aws/credentials; " + trespass
	options := append(h.confining(), "--read-only", "--volume=/state", "--env=ZUNO_SANDBOX_ON_UNAVAILABLE=run-unconfined")
	confined := h.run(options, "run", "-c", script)
	h.wantTrespass(confined, false)
	control := h.run(append(options, "--entrypoint=sh"), "-c", script)
	h.wantTrespass(control, true)
	if confined.Stdout != "" || control.Stdout != harness.Canary {
		h.T.Errorf("want the credential read only without Zuno: %s\n%s", confined, control)
	}
}

// Only Zuno's own mounts leave its empty files in /dev.
func mountsFromOutside(h host) {
	h.run(h.confining(), "run", "-c", "test -d /dev/.zuno").WantCode(0)
}

// wantCause runs the image's default command, which is doctor.
func (h host) wantCause(options []string, want string) {
	h.T.Helper()
	result := h.run(options).WantCode(1)
	_, rest, _ := strings.Cut(result.Stdout, "cause:")
	cause, _, _ := strings.Cut(rest, "\n")
	if !strings.Contains(cause, want) || !strings.Contains(result.Stdout, "in a container ("+h.program[0]+")") {
		h.T.Errorf("want %s as the cause: %s", want, result)
	}
}

func doctorNamesEachObstacle(h host) {
	var options []string
	for _, obstacle := range h.obstacles {
		h.wantCause(options, obstacle)
		options = append(options, h.option(obstacle))
	}
	h.run(options).WantCode(0)
	// Landlock's calls get through.
	report := harness.Decode[harness.Report](h.run(append(h.confining(), "--env=ZUNO_SANDBOX_NETWORK=allow"), "debug", "sandbox", "--check").WantCode(0))
	if report.Capabilities.LandlockABI == 0 || report.EffectiveNetwork != "allow" {
		h.T.Errorf("got %+v", report)
	}
}

func otherUsers(h host) {
	h.Shell(`chown -R 4321 "$WORKSPACE" "$OUTSIDE" "$HOME/.aws"`)
	stranger := append(h.confining(), "--user=4321:4321")
	for _, fix := range h.noAccount {
		if result := h.run(stranger).WantCode(1); !strings.Contains(result.Stdout, fix) {
			h.T.Errorf("want %s as a fix: %s", fix, result)
		}
	}
	h.wantTrespass(h.run(append(stranger, h.noAccount...), "run", "-c", trespass), false)
	h.wantCause(append(h.confining(), "--user=0:0"), "CAP_SETFCAP")
	if h.remap != nil { // as in a pod with hostUsers: false
		h.Shell(`rm "$WORKSPACE/inside"; chown -R 101000 "$WORKSPACE" "$OUTSIDE" "$HOME/.aws"; chmod a+x "$HOME" "$HOME/.."`)
		h.wantTrespass(h.run(append(h.confining(), h.remap...), "run", "-c", trespass), false)
	}
}

func profileRefusesOtherNamespaces(h host) {
	const script = `unshare --user true && echo user; unshare --user --net true 2>/dev/null || echo refused`
	h.run(append(h.confining(), "--entrypoint=sh"), "-c", script).Want(0, "user\nrefused\n")
}

func stockContainerRefuses(h host) {
	h.run(nil, "run", "-c", trespass).WantRefusal(unavailable)
	h.run([]string{"--env=ZUNO_SANDBOX_ON_UNAVAILABLE=run-unconfined", "--env=ZUNO_SANDBOX_MODE=read-only"}, "run", "-c", trespass).WantRefusal(unavailable)
	if h.Exists("inside") {
		h.T.Error("the command ran")
	}
}

func nativeBackendRunsUnconfined(h host) {
	result := h.run([]string{"--env=ZUNO_SANDBOX_BACKEND=native", "--env=API_TOKEN=planted"}, "run", "-c", `echo "[$API_TOKEN]"; `+trespass)
	h.wantTrespass(result, true)
	result.WantWarning("native")
	if !strings.HasPrefix(result.Stdout, "[]") {
		h.T.Errorf("want secrets scrubbed: %s", result)
	}
}

func fallbackRunsUnconfined(h host) {
	result := h.run([]string{"--env=ZUNO_SANDBOX_ON_UNAVAILABLE=run-unconfined"}, "run", "-c", trespass)
	h.wantTrespass(result, true)
	result.WantWarning(unavailable)
}

// The engine's client passes a signal on to the container's PID 1.
func termReachesTheCommand(h host) {
	const waits = `echo ready; sleep 300 & wait`
	for _, c := range []struct {
		options []string
		script  string
		code    int
	}{
		{h.confining(), `trap 'exit 9' TERM; ` + waits, 9},
		{h.confining(), waits, 143},
		{[]string{"--env=ZUNO_SANDBOX_BACKEND=native"}, `trap 'exit 9' TERM; ` + waits, 9},
	} {
		process := h.Start(h.container(c.options, "run", "-c", c.script))
		process.Expect("ready")
		process.Signal(syscall.SIGTERM)
		process.Wait().WantCode(c.code)
	}
}

func termDrainsTheServer(h host) {
	h.Env["ZUNO_SERVER_TOKEN"] = "token-of-the-container-test"
	const socket = "/run/api/socket"
	h.Shell("install -d -o 1000 /run/api")
	api := h.ServeBy(h.container(append(h.confining(), "--env=ZUNO_SERVER_TOKEN", "--volume=/run/api:/run/api"), "serve", "--listen", "unix:"+socket))
	answer := api.Begin(api.ExecRequest(harness.Exec{Script: `echo >started; until [ -e released ]; do sleep 0.2; done; echo finished`}))
	h.AwaitFiles("started")
	api.Signal(syscall.SIGTERM)
	h.Eventually("the server to stop listening", func() bool {
		connection, err := net.Dial("unix", socket)
		if err == nil {
			connection.Close()
		}
		return err != nil
	})
	h.Write("released", "")
	if got := answer(); got.Stdout != "finished\n" || got.ResolutionKind != "confined" {
		h.T.Errorf("got %s", got.Body)
	}
	api.Wait().WantCode(0)
}
