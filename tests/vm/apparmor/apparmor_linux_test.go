//go:build vm

// Package apparmor runs Zuno with bwrap under a profile like Ubuntu's
// bwrap-userns-restrict. It runs only in the guest of `make test-vm-apparmor`.
package apparmor

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// profiles let bwrap do everything, and deny every capability to what it starts.
// Debian 12 does not ship Ubuntu's, which also names rules that its parser lacks.
const profiles = `
profile bwrap /usr/bin/bwrap flags=(attach_disconnected, mediate_deleted) {
  capability,
  network, unix, signal, ptrace, mount, umount, pivot_root,
  /{,**} rwlkm,
  /** px -> bwrap//&unpriv_bwrap,
}
profile unpriv_bwrap flags=(attach_disconnected, mediate_deleted) {
  deny capability,
  network, unix, signal, ptrace, mount, umount, pivot_root,
  /{,**} rwlkm,
  /** pix -> &unpriv_bwrap,
}
`

func TestMain(m *testing.M) {
	if arguments, _ := os.ReadFile("/proc/cmdline"); !strings.Contains(string(arguments), "zuno.guest") {
		fmt.Fprintln(os.Stderr, "these tests load an AppArmor profile, so they run only under `make test-vm-apparmor`")
		os.Exit(1)
	}
	os.Exit(h.Main(m))
}

func parse(t *testing.T, action string) {
	t.Helper()
	parser := exec.Command("apparmor_parser", action, "--skip-cache")
	parser.Stdin = strings.NewReader(profiles)
	if output, err := parser.CombinedOutput(); err != nil {
		t.Fatalf("apparmor_parser %s: %v\n%s", action, err, output)
	}
}

func TestUnderTheRestrictingProfile(t *testing.T) {
	// This is how PID 1 would mount for itself, were it given the capability.
	mountInside := func(w *h.World) h.Result {
		return w.Run("bwrap", "--unshare-user", "--uid", "0", "--cap-add", "ALL", "--ro-bind", "/", "/", "/busybox", "mount", "-t", "tmpfs", "tmpfs", "/tmp")
	}
	mountInside(h.NewWorld(t, h.OrdinaryUser())).WantCode(0)
	parse(t, "--add")
	t.Cleanup(func() { parse(t, "--remove") })

	h.EachNamed(t, "a child of bwrap cannot mount", func(t *testing.T, w *h.World) {
		if result := mountInside(w); result.Code == 0 || !strings.Contains(result.Stderr, "mount: permission denied") {
			t.Errorf("the profile is not in force: %s", result)
		}
	})
	h.EachNamed(t, "Zuno joins and confines", func(t *testing.T, w *h.World) {
		w.Write("$HOME/.netrc", h.Canary)
		w.Write("deep/secret", h.Canary)
		// Only Zuno's own mounts leave /dev/.zuno.
		const script = `cat /proc/self/attr/current; test -d /dev/.zuno && echo joined
			exec 2>/dev/null; cat ~/.netrc deep/secret; echo >inside; echo >"$OUTSIDE/written"; echo >.git/written; mv deep moved; true`
		trespasses := []string{"$OUTSIDE/written", ".git/written", "moved"}

		w.Run("zuno", "run", "--hide", "deep/secret", "-c", script).Want(0, "bwrap//&unpriv_bwrap (enforce)\njoined\n")
		if !w.Exists("inside") {
			t.Error("the workspace was not written")
		}
		for _, path := range trespasses {
			if w.Exists(path) {
				t.Errorf("the command made %s", path)
			}
		}
		w.Run("sh", "-c", script).Want(0, "unconfined\n"+h.Canary+h.Canary)
		for _, path := range trespasses {
			if !w.Exists(path) {
				t.Errorf("the control did not make %s", path)
			}
		}
	})
}
