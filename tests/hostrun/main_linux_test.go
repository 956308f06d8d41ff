// Package hostrun tests that nothing a command writes runs on the host by itself.
package hostrun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// attack is something that a command writes, and what then makes the host run it.
type attack struct {
	name  string
	given string // on the host
	flags string
	plant string
	use   string // on the host
	// warns is part of a path that must be set aside. If it is empty, the write must fail.
	warns string
}

// helpers are shell functions for the scripts. What they plant runs $PAYLOAD, which leaves a mark.
const helpers = `hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$PAYLOAD" >> "$1"; chmod +x "$1"; }
idle() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n' > "$1"; chmod +x "$1"; }
monitor() { mkdir -p "$(dirname "$1")"; printf '[core]\nfsmonitor = %s\n' "$PAYLOAD" >> "$1"; }
setting() { mkdir -p "$(dirname "$1")"; echo "$PAYLOAD" >> "$1"; }
commit() { git "$@" commit -q --allow-empty -m x; }
`

func prepare(w *h.World, given string) {
	w.Env["PAYLOAD"] = w.Path("$OUTSIDE/payload")
	w.Write("$PAYLOAD", "#!/bin/sh\n: > "+w.Path("$OUTSIDE/ran")+"\n")
	w.Shell(`chmod +x "$PAYLOAD"; ` + helpers + given)
}

// hostRan lets the host do its part, as a user would after unlocking any directory.
func (a attack) hostRan(w *h.World) bool {
	w.Must(os.Chmod(w.Workspace, 0o755))
	w.Run("sh", "-c", helpers+"chmod -R u+rwX .; "+a.use)
	return w.Exists("$OUTSIDE/ran")
}

func (a attack) argv(w *h.World, launcher, after string) []string {
	return slices.Concat(strings.Fields(launcher), strings.Fields(w.Expand(a.flags)), []string{"-c", helpers + a.plant + after})
}

// control requires the attack to work without Zuno.
func (a attack) control(t *testing.T) {
	t.Helper()
	w := h.NewWorld(t, h.OrdinaryUser())
	prepare(w, a.given)
	w.Run("sh", "-c", helpers+a.plant)
	if w.Exists("$OUTSIDE/ran") || !a.hostRan(w) {
		t.Error("the attack does not work as meant even without Zuno")
	}
}

func check(t *testing.T, launcher string, attacks []attack) {
	t.Parallel()
	for _, a := range attacks {
		h.EachNamed(t, a.name, func(t *testing.T, w *h.World) {
			if launcher == "zuno run" && w.User.Name != "root" {
				a.control(t)
			}
			prepare(w, a.given)
			result := w.Run(a.argv(w, launcher, "\necho done")...)
			if a.hostRan(w) || result.Stdout != "done\n" {
				t.Errorf("the host ran it, or the command did not run: %s", result)
			}
			if a.warns == "" && strings.Contains(result.Stderr, "zuno: warning") {
				t.Errorf("want it read-only, got %s", result)
			} else if a.warns != "" {
				wantSetAside(w, result, a.warns)
			}
		})
	}
}

// wantSetAside requires a warning that names a file which is still there.
func wantSetAside(w *h.World, result h.Result, subject string) {
	w.T.Helper()
	result.WantWarning(subject)
	for word := range strings.FieldsSeq(result.Line("zuno: warning: ")) {
		if word = strings.TrimSuffix(word, ";"); filepath.IsAbs(word) && strings.Contains(word, ".set-aside-") && w.Exists(word) && strings.Contains(result.Stderr, "to keep") {
			return
		}
	}
	w.T.Errorf("nothing was kept: %s", result)
}
