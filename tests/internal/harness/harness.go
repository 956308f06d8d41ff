// Package harness runs the real Zuno programs for black-box tests.
//
// A suite calls [Main] from TestMain, and each test calls [Each], which gives it a fresh [World]
// once as root and once as an ordinary user:
//
//	func TestGreeting(t *testing.T) {
//		harness.Each(t, func(t *testing.T, w *harness.World) {
//			w.Run("zuno", "run", "--", "echo", "hi").Want(0, "hi\n")
//		})
//	}
//
// What the sandbox allows and refuses is written as a table of [Case] values. [Check] runs a table
// through any [Surface], and [Control] shows that each action succeeds without Zuno.
//
// With -short, the combinations of users, hosts and surfaces are cut down: see [Sample].
//
// The programs are built from the checkout, once for each test process, unless ZUNO_TEST_BIN names
// a directory that holds the four programs and testaid, as it does under make and in a guest.
//
// A test that the host cannot run says so with Skip, as [World.Need] does, and never just returns.
package harness

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// suiteDir holds the programs and every world of this test process.
var suiteDir string

// Main sets the suite up, runs it, removes what it made and returns the exit code.
func Main(m *testing.M) int {
	if err := makeSuiteDir(); err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		return 1
	}
	defer removeSuiteDir()

	// Catching these also stops commands from inheriting them as ignored, as under nohup.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM)
	go func() {
		<-interrupted
		removeSuiteDir()
		os.Exit(1)
	}()

	// The tests mostly wait, so they default to more at a time than there are cores.
	if err := errors.Join(flag.Set("test.parallel", "8"), installPrograms()); err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		return 1
	}
	return m.Run()
}

// Rounds is how often a storm repeats: few times in CI, and many under `make stress`.
func Rounds(few, many int) int {
	if os.Getenv("ZUNO_TEST_STRESS") != "" {
		return many
	}
	return few
}

// BinDir is the directory of the programs under test. It comes first in a world's PATH.
func BinDir() string { return filepath.Join(suiteDir, "bin") }

// makeSuiteDir avoids /tmp and /var/tmp: the sandbox replaces them, so a file there would look
// hidden and read-only whatever the policy said.
func makeSuiteDir() (err error) {
	parent := "/var/lib"
	if os.Geteuid() != 0 {
		if parent, err = os.UserCacheDir(); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return err
	}
	if suiteDir, err = os.MkdirTemp(parent, "zuno-test-"); err != nil {
		return err
	}
	return os.Chmod(suiteDir, 0o755)
}

func removeSuiteDir() {
	if err := os.RemoveAll(suiteDir); err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
	}
}

func installPrograms() error {
	setUsualUmask()
	if prebuilt := os.Getenv("ZUNO_TEST_BIN"); prebuilt != "" {
		return os.CopyFS(BinDir(), os.DirFS(prebuilt))
	}
	packages := strings.Fields("zuno/zuno zuno/zuno-shell zuno/zuno-guard zuno/zuno-probe zuno/pkg/tests/internal/testaid")
	// Only the linker gets a flag, to save time, so the compiled packages are those of any other build.
	build := exec.Command("go", append([]string{"build", "-buildvcs=false", "-ldflags=-w", "-o", BinDir() + "/"}, packages...)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the programs: %w\n%s", err, output)
	}
	return nil
}
