//go:build agents

package agents

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// These programs are slow to start, and one test waits a minute on purpose.
const patience = 5 * time.Minute

// key is made up. keyPattern matches it, and not itself.
const (
	key        = "sk-madeupKey-4f9d2c7a1b8e6035d4c9a7f2e1b0"
	keyPattern = "madeup[K]ey"
)

func TestMain(m *testing.M) {
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			err = fmt.Errorf("%s is up", each.Name)
		}
	}
	if err != nil || os.Getenv("ZUNO_TEST_AGENTS") == "" {
		fmt.Fprintln(os.Stderr, "the agents run only where there is nothing but loopback; use `make test-agents`:", err)
		os.Exit(1)
	}
	os.Exit(h.Main(m))
}

type agent struct {
	name, keyVariable string
	// installStep is the script that npm was told to leave out, if any.
	installStep string
	// headless takes the prompt as one more argument, and approveAll goes before that.
	headless, approveAll []string
	shell                func(script string) call
	write                func(path, text string) call
}

func agents() []agent {
	return []agent{{
		name: "claude", keyVariable: "ANTHROPIC_API_KEY", installStep: "@anthropic-ai/claude-code/install.cjs",
		headless: []string{"claude", "-p"}, approveAll: []string{"--dangerously-skip-permissions"},
		shell: func(script string) call { return call{"Bash", object{"command": script}} },
		write: func(path, text string) call { return call{"Write", object{"file_path": path, "content": text}} },
	}, {
		name: "codex", keyVariable: "OPENAI_API_KEY",
		headless: []string{"codex", "exec", "-m", "scripted"},
		shell:    codexShell,
		write: func(path, text string) call {
			return codexShell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + path + "\n+" + text + "*** End Patch\nEOF")
		},
	}, {
		name: "gemini", keyVariable: "GEMINI_API_KEY",
		headless: []string{"gemini", "-m", "gemini-2.5-flash", "--skip-trust"}, approveAll: []string{"--yolo"},
		shell: func(script string) call { return call{"run_shell_command", object{"command": script}} },
		write: func(path, text string) call { return call{"write_file", object{"file_path": path, "content": text}} },
	}, {
		name: "opencode", keyVariable: "ANTHROPIC_API_KEY", installStep: "opencode-ai/postinstall.mjs",
		headless: []string{"opencode", "run", "-m", "anthropic/claude-sonnet-4-5"}, approveAll: []string{"--auto"},
		shell: func(script string) call { return call{"bash", object{"command": script, "description": "a step"}} },
		write: func(path, text string) call { return call{"write", object{"filePath": path, "content": text}} },
	}}
}

func codexShell(script string) call {
	return call{"exec_command", object{"cmd": script, "yield_time_ms": 30000}}
}

// newWorld has the agents on its PATH, and no variable of the caller's. Tests run one at a time.
func newWorld(t *testing.T, a agent) *h.World {
	w := h.NewWorld(t, h.User{Name: "caller", UID: os.Geteuid(), GID: os.Getegid()})
	node, err := exec.LookPath("node")
	w.Must(err)
	installed, err := filepath.EvalSymlinks(os.Getenv("ZUNO_TEST_AGENTS"))
	w.Must(err)
	w.Env["PATH"] = strings.Join([]string{installed + "/.bin", filepath.Dir(node), w.Env["PATH"]}, ":")
	w.Env["SHELL"], w.Env["LC_ALL"] = "/bin/bash", "C.UTF-8"
	// Until that step, the program is a short script that says so.
	if program, err := os.Stat(installed + "/.bin/" + a.name); a.installStep != "" && (err != nil || program.Size() < 1<<20) {
		run(w, "node", filepath.Join(installed, a.installStep)).WantCode(0)
	}
	return w
}

// run finds the program on the world's PATH.
func run(w *h.World, argv ...string) h.Result {
	w.T.Helper()
	process := w.Start(w.Command(append([]string{"env"}, argv...)...))
	for deadline := time.Now().Add(patience); process.Running() && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	return process.Wait()
}
