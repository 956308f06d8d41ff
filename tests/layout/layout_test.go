// Package layout checks the shape of the root module: its programs, and what they depend on.
package layout

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// goTool runs the go command on the root module alone, as a user who has no
// go.work would, and returns its output.
func goTool(t *testing.T, goos string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir = "../.."
	cmd.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOOS="+goos)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func TestRootModuleRequiresOnlySysAndTerm(t *testing.T) {
	var module struct{ Require []struct{ Path string } }
	if err := json.Unmarshal([]byte(goTool(t, "linux", "mod", "edit", "-json")), &module); err != nil {
		t.Fatal(err)
	}
	if len(module.Require) == 0 {
		t.Fatal("found no requirement in go.mod")
	}
	for _, required := range module.Require {
		if required.Path != "golang.org/x/sys" && required.Path != "golang.org/x/term" {
			t.Errorf("go.mod requires %s; only the module in tests/ may use other libraries", required.Path)
		}
	}
}

func TestThereAreFourPrograms(t *testing.T) {
	got := strings.Fields(goTool(t, "linux", "list", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, "./..."))
	slices.Sort(got)
	want := []string{"zuno/zuno", "zuno/zuno-guard", "zuno/zuno-probe", "zuno/zuno-shell"}
	if !slices.Equal(got, want) {
		t.Errorf("the programs are %v, want %v", got, want)
	}
}
