// Package api tests package sandbox as a Go program uses it.
//
// The API acts as the process that calls it, so each test runs in a copy of this
// program, installed beside the helpers and started as a world's user.
package api

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
	h "zuno/pkg/tests/internal/harness"
)

const insideVariable = "API_TEST_INSIDE"

func TestMain(m *testing.M) {
	if os.Getenv(insideVariable) != "" {
		os.Exit(m.Run())
	}
	os.Exit(h.Main(m))
}

var install = sync.OnceValue(func() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return exec.Command("install", self, filepath.Join(h.BinDir(), "api.test")).Run()
})

// inWorld runs test once as each user, in a workspace and home of its own.
func inWorld(t *testing.T, test func()) {
	if os.Getenv(insideVariable) != "" {
		test()
		return
	}
	name := t.Name()
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Must(install())
		w.Env[insideVariable], w.Env["API_TEST_COMMANDS"] = "1", os.Getenv("API_TEST_COMMANDS")
		output, err := w.Command("api.test", "-test.v", "-test.timeout=8m", "-test.run=^"+name+"$").CombinedOutput()
		if err != nil || !bytes.Contains(output, []byte("--- PASS: "+name)) {
			t.Errorf("%v\n%s", err, output)
		}
	})
}

func TestTheExamplesRun(t *testing.T) {
	source, err := os.ReadFile("../../pkg/sandbox/example_test.go")
	if err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("go", "test", "-c", "-o", filepath.Join(h.BinDir(), "examples"), "zuno/pkg/sandbox").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	h.Each(t, func(t *testing.T, w *h.World) {
		result := w.Run("examples", "-test.v", "-test.run=^Example").WantCode(0)
		if strings.Count(result.Stdout, "--- PASS: Example") != bytes.Count(source, []byte("\nfunc Example")) {
			t.Errorf("not every example ran: %s", result)
		}
	})
}

type warm struct {
	*sandbox.Sandbox
	t *testing.T
}

func open(t *testing.T, p policy.Policy) warm {
	t.Helper()
	s, err := sandbox.Open(p)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return warm{s, t}
}

func shell(script string) sandbox.Command { return sandbox.Command{Args: []string{"sh", "-c", script}} }

func (w warm) sh(script string) (string, sandbox.Result) {
	w.t.Helper()
	var output strings.Builder
	c := shell(script)
	c.Stdout, c.Stderr = &output, &output
	result, err := w.Run(context.Background(), c)
	if err != nil {
		w.t.Fatalf("%s: %v", script, err)
	}
	return output.String(), result
}

func (w warm) want(script, want string) {
	w.t.Helper()
	if got, result := w.sh(script); got != want || result.ExitCode != 0 || len(result.Warnings) > 0 {
		w.t.Errorf("%s: got %q, %+v; want %q", script, got, result, want)
	}
}

// onHost runs a script unconfined.
func onHost(t *testing.T, script string) string {
	t.Helper()
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}
