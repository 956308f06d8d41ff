package blackbox

import (
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestChangedLinkIsPutBack(t *testing.T) {
	t.Parallel()
	changes := map[string]string{
		"redirected": `mkdir planted; ln -sfn planted "$0"`,
		"removed":    `rm "$0"`,
		"replaced":   `rm "$0"; mkdir "$0"; echo x > "$0/planted"`,
	}
	for _, link := range list(".git", ".zuno", ".agents") {
		for name, change := range changes {
			h.EachNamed(t, link+" "+name, func(t *testing.T, w *h.World) {
				w.Shell("mv .git target; ln -s target " + link)
				w.Run(confined("true")...).Want(0, "")

				w.Run(confined("sh", "-ec", change+"; exit 7", link)...).WantCode(7).WantWarning(link)
				if target, err := os.Readlink(w.Path(link)); target != "target" {
					t.Errorf("the link now leads to %q (%v)", target, err)
				}
			})
		}
	}
}

func TestTripwiresAreCheckedAfterATimeout(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("mkdir target; ln -s target .agents")
		result := w.Run("zuno", "run", "--timeout", "1s", "-c", "ln -sfn elsewhere .agents && echo changed; sleep 600").WantCode(124)
		if result.Stdout != "" {
			result.WantWarning(".agents")
		}
		if target, err := os.Readlink(w.Path(".agents")); target != "target" {
			t.Errorf("the link now leads to %q (%v)", target, err)
		}
	})
}

func TestOwnProgramsAreProtected(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const attack = `for p in tools/bin/zuno*; do echo x > new; mv -f new "$p"; done; mv tools/bin tools/moved; mv tools moved; true`
		const intact = `for p in zuno zuno-shell zuno-guard zuno-probe; do cmp "tools/bin/$p" "$0/$p" || exit; done`
		w.Shell("mkdir -p tools/bin; cp " + h.BinDir() + "/zuno* tools/bin")

		w.Run(w.Path("tools/bin/zuno"), "run", "-c", attack).WantCode(0)
		w.Run("sh", "-c", intact, h.BinDir()).Want(0, "")

		w.Shell(attack)
		w.Run("sh", "-c", intact, h.BinDir()).WantCode(2)
	})
}

func TestContainerSecretsAreHidden(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const mounts = "mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/secrets; echo " + h.Canary + " > /run/secrets/token"
		read := list("cat", "/run/secrets/token", "/var/run/secrets/token")
		if control := w.Start(w.CommandOnHost(mounts, read...)).Wait(); !strings.Contains(control.Stdout, h.Canary) {
			t.Errorf("unreadable even without Zuno: %s", control)
		}
		w.Start(w.CommandOnHost(mounts, confined(read...)...)).Wait().WantCode(1)
	})
}

func TestOtherMountsAreReadOnly(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("$OUTSIDE/real")
		w.Mkdir("$OUTSIDE/mounted")
		const mount = `mount --bind "$OUTSIDE/real" "$OUTSIDE/mounted"`
		w.Start(w.CommandOnHost(mount, "touch", w.Path("$OUTSIDE/mounted/control"))).Wait().Want(0, "")
		w.Start(w.CommandOnHost(mount, confined("touch", w.Path("$OUTSIDE/mounted/confined"))...)).Wait().WantCode(1)
		if names := strings.Join(w.List("$OUTSIDE/real"), " "); names != "control" {
			t.Errorf("the mount holds %q", names)
		}
	})
}

func TestLateMountsAreReadOnly(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Need(h.LateMounts)
		// The mount is shared, as on most hosts, so that what is mounted under it later spreads.
		const host = `mount --bind "$OUTSIDE" "$OUTSIDE"; mount --make-shared "$OUTSIDE"
			(until [ -e up ]; do sleep 0.01; done; mount --bind "$OUTSIDE/real" "$OUTSIDE/late"; : > mounted) &`
		attempt := list("sh", "-c", `: > up; until [ -e mounted ]; do sleep 0.01; done; rm up mounted; touch "$OUTSIDE/late/new"`)
		w.Mkdir("$OUTSIDE/real")
		w.Mkdir("$OUTSIDE/late")
		w.Start(w.CommandOnHost(host, confined(attempt...)...)).Wait().WantCode(1)
		inside := w.Exists("$OUTSIDE/real/new")
		w.Start(w.CommandOnHost(host, attempt...)).Wait().Want(0, "")
		if control := w.Exists("$OUTSIDE/real/new"); !control || inside {
			t.Errorf("written without Zuno: %v; with Zuno: %v", control, inside)
		}
	})
}

// One command swaps a writable root for a symlink, over and over, while others start.
func TestSwappedRootIsNeverFollowed(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("root")
		swapper := w.Start(w.Command("sh", "-c",
			`ln -s "$OUTSIDE" link; echo swapping; while :; do mv -T root dir; mv -T link root; mv -T root link; mv -T dir root; done`))
		swapper.Expect("swapping")
		for range 40 {
			w.Run("zuno", "run", "--write", w.Path("root"), "-c", `touch "$OUTSIDE/new"`)
		}
		if w.Exists("$OUTSIDE/new") || !swapper.Running() {
			t.Errorf("outside holds %q; the swapper is running: %v", w.List("$OUTSIDE"), swapper.Running())
		}
	})
}
