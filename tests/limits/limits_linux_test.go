// Package limits tests the resource limits that need no cgroup, and the refusal
// of those that do. Package vm tests the rest.
package limits

import (
	"os"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
	"zuno/pkg/tests/internal/runaway"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// start runs zuno on a host without cgroups, so that no test can make one.
func start(w *harness.World, args ...string) *harness.Process {
	w.T.Helper()
	return w.Start(w.CommandOnHost("mount -t tmpfs tmpfs /sys/fs/cgroup", append([]string{"zuno"}, args...)...))
}

func TestWhatCannotBeEnforcedIsRefused(t *testing.T) {
	harness.Each(t, func(t *testing.T, w *harness.World) {
		refused := []string{
			"--memory=512M", "--memory=512M --pids=64", "--memory=512M --sandbox-on-unavailable=run-unconfined",
			"--memory=512M --sandbox-backend=native", "--pids=64 --sandbox-backend=native", "--pids=64 --sandbox=danger-full-access",
		}
		if w.User.IsRoot() {
			refused = append(refused, "--pids=64")
		}
		for _, flags := range refused {
			result := start(w, strings.Fields("run "+flags+" -- touch ran")...).Wait()
			result.WantRefusal("unsupported_policy")
			if w.Exists("ran") || !strings.Contains(result.Stderr, "Delegate=yes") {
				t.Fatalf("want nothing run, and a hint at delegation: %s", result)
			}
		}
		if start(w, "run", "--", "touch", "ran").Wait().Want(0, ""); !w.Exists("ran") {
			t.Error("nothing ran even without a limit")
		}
	})
}

func TestReportSaysWhatCanBeEnforced(t *testing.T) {
	harness.Each(t, func(t *testing.T, w *harness.World) {
		report := harness.Decode[harness.Report](start(w, "debug", "sandbox", "--memory=512M").Wait())
		if report.Ready || report.Status("policy_support") != "failed" || report.Error.Code != "unsupported_policy" {
			t.Errorf("want policy_support to fail: %+v", report)
		}
		for name, want := range map[harness.Capability]bool{"memory_limit": false, "native_process_limit": false, "process_limit": !w.User.IsRoot()} {
			if report.Capabilities.Has(t, name) != want {
				t.Errorf("%s: want enforced to be %t", name, want)
			}
		}
	})
}

func TestOrdinaryUsersSandboxNeedsNoCgroup(t *testing.T) {
	w := harness.NewWorld(t, harness.OrdinaryUser())
	// The user's processes outside the sandbox must not count.
	for range 2 * runaway.Limited {
		w.Start(w.Command("sleep", "30"))
	}
	runaway.WantChildren(w, start(w, "run", "--", "sh", "-c", runaway.Processes), runaway.Unlimited)
	runaway.WantChildren(w, start(w, "run", runaway.ProcessLimit, "--", "sh", "-c", runaway.Processes), runaway.Limited)
	start(w, "run", "--pids=1", "--", "echo", "alone").Wait().Want(0, "alone\n")
}

func TestDefaultCapOnlyLowers(t *testing.T) {
	w := harness.NewWorld(t, harness.OrdinaryUser())
	const show = "zuno run -- bash -c 'ulimit -H -u'"
	w.Run("bash", "-ec", "ulimit -u 8200; "+show).Want(0, "8192\n")
	w.Run("bash", "-ec", "ulimit -u 4000; "+show).Want(0, "4000\n")
}

func TestBadLimitsAreRefused(t *testing.T) {
	w := harness.NewWorld(t, harness.OrdinaryUser())
	for _, flag := range strings.Fields("--memory=512 --memory=-1G --memory=1.5G --memory=9999999999T --pids=-1 --pids=1K --pids=4194305") {
		w.Run("zuno", "run", flag, "--", "echo", "ran").WantRefusal("invalid_config")
	}
	for _, raise := range []string{`"pids": 8193`, `"pids": 0`, `"memory": 0`} {
		w.Write("zuno.json", `{"sandbox": {"limits": {`+raise+`}}}`)
		w.Run("zuno", "run", "--", "echo", "ran").WantRefusal("invalid_config")
	}
}
