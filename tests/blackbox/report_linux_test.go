package blackbox

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	h "zuno/pkg/tests/internal/harness"
)

type object = map[string]json.RawMessage

func wantKeys(t *testing.T, got object, keys string) {
	t.Helper()
	for key := range strings.FieldsSeq(keys) {
		if _, ok := got[key]; !ok {
			t.Errorf("the report lacks %q", key)
		}
	}
}

func TestReportOnAWorkingHost(t *testing.T) {
	t.Parallel()
	for _, program := range list("zuno debug sandbox", "zuno-probe") {
		h.EachNamed(t, program, func(t *testing.T, w *h.World) {
			before := w.List(w.Root)
			result := w.Run(strings.Fields(program + " --check")...)
			result.Want(0, result.Stdout)
			wantKeys(t, h.Decode[object](result), `platform architecture workspace requestedMode requestedNetwork onUnavailable
				effectiveMode effectiveNetwork resolutionKind fallbackEligible fallbackReason ready nativeExecutionBypass
				capabilities launcher checks error`)
			wantKeys(t, h.Decode[struct{ Launcher object }](result).Launcher,
				"path uid gid mode device inode rootOwned groupOrWorldWritable specialPermissions fileCapabilities ancestors")

			report := h.Decode[h.Report](result)
			got := list(report.Platform, report.Architecture, report.Workspace, report.RequestedMode, report.EffectiveMode,
				report.RequestedNetwork, report.EffectiveNetwork, report.OnUnavailable, report.ResolutionKind, report.Error.Code)
			want := list("linux", runtime.GOARCH, w.Workspace, "workspace-write", "workspace-write", "deny", "deny", "deny", "confined", "")
			if !slices.Equal(got, want) || !report.Ready || report.NativeExecutionBypass {
				t.Errorf("want ready and %q, got %s", want, result)
			}

			var checks []string
			for _, check := range report.Checks {
				checks = append(checks, check.Name+" "+check.Status)
			}
			want = list("policy passed", "launcher_trust passed", "backend_discovery passed", "policy_support passed", "execution_self_test passed")
			if !slices.Equal(checks, want) {
				t.Errorf("want checks %q, got %q", want, checks)
			}

			path, err := filepath.EvalSymlinks("/usr/bin/bwrap")
			w.Must(err)
			file := stat(w, path)
			if want := (h.Launcher{Path: path, GID: file.Gid, Device: file.Dev, Inode: file.Ino, RootOwned: true}); report.Launcher != want {
				t.Errorf("want launcher %+v, got %+v", want, report.Launcher)
			}
			if after := w.List(w.Root); !slices.Equal(before, after) {
				t.Errorf("the self-test left files: %q", after)
			}
		})
	}
}

func TestReportFollowsTheRequest(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for _, mode := range list("read-only", "workspace-write") {
			for _, network := range networkModes() {
				result := w.Run("zuno", "debug", "sandbox", "--check", "--mode", mode, "--network", network).WantCode(0)
				report := h.Decode[h.Report](result)
				if report.RequestedMode != mode || report.EffectiveMode != mode || report.RequestedNetwork != network ||
					report.EffectiveNetwork != network || report.Status("execution_self_test") != "passed" {
					t.Errorf("the report is of another policy: %s", result)
				}
			}
		}
	})
}

func TestReportNeverCallsANativeRunConfined(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		result := w.Run("zuno", "debug", "sandbox", "--mode", "danger-full-access").WantCode(0)
		if report := h.Decode[h.Report](result); !report.NativeExecutionBypass || report.ResolutionKind != "explicit_native" ||
			report.Status("launcher_trust") != "skipped" || report.Status("execution_self_test") != "skipped" {
			t.Errorf("want a bypass with nothing probed: %s", result)
		}
	})
}

func TestReportOfABadPolicy(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Dir = w.Home
		result := w.Run("zuno", "debug", "sandbox", "--check").WantCode(1)
		if report := h.Decode[h.Report](result); report.Ready || report.Error.Code != "invalid_policy" || report.Error.Detail == "" ||
			report.Status("policy") != "failed" || report.Status("execution_self_test") != "skipped" {
			t.Errorf("the report does not say why: %s", result)
		}
	})
}

// Other tests take the report's word for what the kernel lacks, so this one asks the kernel.
func TestCapabilitiesMatchTheKernel(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
		if errno != 0 {
			version = 0
		}
		for abi, capabilities := range map[int]h.Capabilities{
			int(version): h.ZunoRun().Capabilities(w),
			0:            withoutLandlock().Capabilities(w),
		} {
			if capabilities.LandlockABI != abi {
				t.Errorf("want Landlock ABI %d, got %+v", abi, capabilities)
			}
			for name, since := range map[h.Capability]int{
				h.HostUnixSockets: 0, h.SignalIsolation: 0, h.HostFIFOs: 1, h.LateCredentials: 1, h.OwnUnixSockets: 0, h.UnixDatagrams: 9,
			} {
				if !capabilities.Has(t, name) && abi >= since {
					t.Errorf("Landlock ABI %d is enough for %s", abi, name)
				}
			}
		}
	})
}
