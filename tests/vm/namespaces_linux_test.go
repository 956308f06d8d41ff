//go:build vm

package vm

import (
	"os"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

func TestDisabledUserNamespacesAreDiagnosed(t *testing.T) {
	for _, setting := range []string{"kernel.unprivileged_userns_clone", "user.max_user_namespaces"} {
		t.Run(setting, func(t *testing.T) {
			w := harness.NewWorld(t, harness.OrdinaryUser())
			w.Run("zuno", "run", "--", "echo", "ran").Want(0, "ran\n")

			path := "/proc/sys/" + strings.ReplaceAll(setting, ".", "/")
			usual := w.Read(path)
			w.Must(os.WriteFile(path, []byte("0"), 0))
			t.Cleanup(func() { w.Must(os.WriteFile(path, []byte(usual), 0)) })

			const code = "deployment_capability_unavailable"
			w.Run("zuno", "run", "--", "echo", "ran").WantRefusal(code)
			result := w.Run("zuno", "debug", "sandbox", "--check").WantCode(1)
			if report := harness.Decode[harness.Report](result); report.Ready || report.Error.Code != code || report.Status("backend_discovery") != "failed" {
				t.Errorf("the report does not say why: %s", result)
			}
			if result := w.Run("zuno", "doctor").WantCode(1); !strings.Contains(result.Stdout, setting+" is 0") || !strings.Contains(result.Stdout, setting+"=") {
				t.Errorf("want the setting named as the cause and in the remedy: %s", result)
			}
			w.Run("zuno", "run", "--sandbox-on-unavailable=run-unconfined", "--", "true").WantCode(0).WantWarning(code)
		})
	}
}
