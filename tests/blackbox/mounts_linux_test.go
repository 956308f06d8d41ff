package blackbox

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// A host that will not let Zuno join a sandbox loses no boundary: bwrap makes the mounts.
func TestCasesWithoutJoining(t *testing.T) {
	surface := h.ZunoRun()
	surface.Wrapper = []string{"testaid", "without", "setns"}
	h.Check(t, surface, h.Sample(t, allCases()))
}

// hideMany names more files than bwrap's arguments could.
func hideMany(w *h.World) {
	const count = 1600
	w.Shell(fmt.Sprintf(`mkdir -p many/deep; cd many/deep; i=0; while [ $i -lt %d ]; do echo secret > $i; i=$((i+1)); done`, count))
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("many/deep/", i)
	}
	config, err := json.Marshal(map[string]map[string][]string{"sandbox": {"hiddenPaths": names}})
	w.Must(err)
	w.Write("zuno.json", string(config))
}

func TestMountsFromOutsideHaveNoLimitOfTheLaunchers(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		hideMany(w)
		const script = `cat many/deep/* 2>/dev/null | wc -l; mv many moved 2>/dev/null || echo pinned`
		w.Run("zuno", "run", "-c", script).Want(0, "0\npinned\n")

		refused := w.Run("testaid", "without", "setns", "zuno", "run", "--", "touch", "ran")
		if wantNothingRan(w, refused, "unsupported_policy"); !strings.Contains(refused.Stderr, "cannot mount from outside") {
			t.Errorf("the refusal does not give the cause: %s", refused)
		}
		w.Run("sh", "-c", script).Want(0, "1600\n")
	})
}

// From outside, each of the host's files takes a descriptor. bwrap's arguments need none.
func TestMountsNeedFewDescriptors(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const script = `ulimit -n 64; for i in $(seq 70); do echo kept > f$i; set -- "$@" --protect f$i; done
			zuno run "$@" -c '{ echo changed > f70; } 2>/dev/null; cat f70'`
		w.Run("sh", "-ec", script).Want(0, "kept\n")
	})
}

func TestBothWaysGiveTheSameView(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Shell(`mkdir -p a/b keys ~/.ssh; ln -s .ssh ~/.kube; echo x > a/b/c; echo x > keys/k; echo x > .env; echo x > ~/.netrc; echo x > ~/.ssh/id; echo x > ~/.ssh/known_hosts`)
		argv := []string{"zuno", "run", "--protect", "a/b/c", "--hide", "keys", "--hide", ".env", "--credentials", "standard", "-c", `
			for path in /dev /dev/* /dev/pts/* /tmp /var/tmp . a a/b/c keys .env ~ /home ~/.kube ~/.ssh ~/.ssh/*; do
				stat -c '%N %F %a %t:%T' "$path"; test -w "$path" -o "$path" = /dev/pts; echo $?
			done`}
		byArguments := w.Run(append([]string{"testaid", "without", "setns"}, argv...)...).WantCode(0)
		w.Run(append([]string{"sh", "-c", `umask 077; exec "$@"`, "sh"}, argv...)...).Want(0, byArguments.Stdout)
	})
}

// A bwrap that dies just after it forks leaves its child waiting for it, as this stand-in does.
func TestLauncherThatDiesAfterForking(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		run := withLauncher(w, `cp /usr/bin/sleep .; mv bwrap real; cat > bwrap <<-END
			#!/bin/sh
			case "\$*" in *--version) exec /usr/bin/real "\$@" ;; esac
			/usr/bin/sleep 600 & echo \$! >> "$WORKSPACE/orphans"
			kill -KILL \$\$
			END
			chmod 755 bwrap`)
		wantNothingRan(w, run("zuno", "run", "--", "touch", "ran"), "helper_failed")
		for pid := range strings.FieldsSeq(w.Read("orphans")) {
			w.Eventually("the end of the launcher's child", func() bool {
				stat, err := os.ReadFile("/proc/" + pid + "/stat")
				return err != nil || strings.Contains(string(stat), ") Z ")
			})
		}
	})
}
