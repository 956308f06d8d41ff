//go:build cross

// Package cross builds the programs for every platform. Cold builds are slow, so
// it runs only under `make cross`.
package cross

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// build requires the four programs to build for platform, and returns their directory.
func build(w *harness.World, platform string) string {
	w.T.Helper()
	goos, goarch, _ := strings.Cut(platform, "/")
	dir := w.TempDir(w.Root)
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", dir+"/", "./...")
	cmd.Dir = "../.."
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	if output, err := cmd.CombinedOutput(); err != nil {
		w.T.Fatalf("%v\n%s", err, output)
	}
	programs := w.List(dir)
	for i := range programs {
		programs[i] = strings.TrimSuffix(programs[i], ".exe")
	}
	if slices.Sort(programs); !slices.Equal(programs, []string{"zuno", "zuno-guard", "zuno-probe", "zuno-shell"}) {
		w.T.Errorf("the build made %q", programs)
	}
	return dir
}

func TestSupportedPlatformsBuild(t *testing.T) {
	for _, platform := range []string{"linux/amd64", "linux/arm64", "darwin/arm64", "darwin/amd64", "windows/amd64"} {
		t.Run(platform, func(t *testing.T) { build(harness.NewWorld(t, harness.OrdinaryUser()), platform) })
	}
}

func TestAnotherArchitectureBuildsAndRefuses(t *testing.T) {
	const emulator, code = "qemu-riscv64", "unsupported_architecture"
	w := harness.NewWorld(t, harness.OrdinaryUser())
	dir := build(w, "linux/riscv64")
	w.Run(emulator, filepath.Join(dir, "zuno"), "run", "--", "echo", "ran").WantRefusal(code)
	if result := w.Run(emulator, filepath.Join(dir, "zuno-shell"), "--", "echo", "ran").WantCode(125); result.Stdout != "" || !strings.Contains(result.Stderr, code) {
		t.Errorf("zuno-shell did not refuse by name: %s", result)
	}
	result := w.Run(emulator, filepath.Join(dir, "zuno-probe"), "--check").WantCode(1)
	report := harness.Decode[harness.Report](result)
	if report.Architecture != "riscv64" || report.Ready || report.Error.Code != code || len(report.Capabilities.Enforced) > 0 {
		t.Errorf("want %s, and nothing promised: %s", code, result)
	}
}
