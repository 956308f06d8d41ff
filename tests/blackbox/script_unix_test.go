//go:build unix

package blackbox

import (
	"embed"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	h "zuno/pkg/tests/internal/harness"
)

// The scripts are embedded so that the test binary runs without the checkout.
//
//go:embed testdata
var scripts embed.FS

type worldKey struct{}

// TestScripts runs each script in a world's workspace, with two commands besides testscript's own:
//
//	exits CODE PROGRAM ARG...     run a program as the world's user, and require its exit code
//	refuses ERROR PROGRAM ARG...  require exit 125 with that error and a hint, and no file "ran"
func TestScripts(t *testing.T) {
	h.EachUser(t, func(t *testing.T, user h.User) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, scripts); err != nil {
			t.Fatal(err)
		}
		testscript.Run(t, testscript.Params{
			Dir: filepath.Join(dir, "testdata"),
			Setup: func(env *testscript.Env) error {
				w := h.NewWorld(env.T().(testing.TB), user)
				for name, value := range w.Env {
					env.Setenv(name, value)
				}
				env.Cd, env.Values[worldKey{}] = w.Workspace, w
				return nil
			},
			Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "refuses": refuses},
		})
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if _, result := runInScript(ts, negated, args); strconv.Itoa(result.Code) != args[0] {
		ts.Fatalf("want exit %s, got %s", args[0], result)
	}
}

func refuses(ts *testscript.TestScript, negated bool, args []string) {
	w, result := runInScript(ts, negated, args)
	wantNothingRan(w, result, args[0])
}

func runInScript(ts *testscript.TestScript, negated bool, args []string) (*h.World, h.Result) {
	if negated || len(args) < 2 {
		ts.Fatalf("want an outcome and a program, and no !")
	}
	w := ts.Value(worldKey{}).(*h.World)
	w.Dir = ts.MkAbs(".")
	result := w.Run(args[1:]...)
	_, err := ts.Stdout().Write([]byte(result.Stdout))
	ts.Check(err)
	_, err = ts.Stderr().Write([]byte(result.Stderr))
	ts.Check(err)
	return w, result
}
