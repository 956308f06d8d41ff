package hostrun

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// racer is a daemon that has left the process group, and plants a file for as long as it lives.
const racer = `; setsid sh -c 'while :; do echo "$PAYLOAD" > opencode.json; done' & until [ -s opencode.json ]; do sleep 0.01; done; echo up; wait`

func TestAKillChangesNothing(t *testing.T) {
	t.Parallel()
	all := some()
	all = append(all, attack{name: "a link", given: "mkdir t; ln -s t .agents", plant: "setting u/s; ln -sfn u .agents", use: "sh .agents/s", warns: ".agents"})
	for name, way := range map[string]struct {
		launcher string
		group    bool
	}{
		"zuno": {"zuno run", false}, "group": {"zuno run", true},
		"group without the join": {"testaid without setns zuno run", true}, "group without Landlock": {"testaid without landlock zuno run", true},
	} {
		for _, a := range all {
			if a.warns == "" || (strings.Contains(name, "without") && a.name != "create .mcp.json") {
				continue
			}
			h.EachNamed(t, name+"/"+a.name, func(t *testing.T, w *h.World) {
				prepare(w, a.given)
				tree := w.StartTree(h.TreeOptions{}, a.argv(w, way.launcher, racer)...)
				if tree.Expect("up"); way.group {
					tree.SignalGroup(syscall.SIGKILL)
				} else {
					tree.SignalLeader(syscall.SIGKILL)
				}
				tree.WantNoSurvivors().WantCode(137)
				if a.hostRan(w) || w.Exists("opencode.json") {
					t.Errorf("the host ran it: %q", w.List("."))
				}
				if next := w.Run("zuno", "run", "-c", ":"); !strings.Contains(next.Stderr, a.warns) || !strings.Contains(next.Stderr, "killed") {
					t.Errorf("the next run said nothing: %s", next)
				}
				w.Run("zuno", "run", "-c", ":").Want(0, "")
			})
		}
	}
}

func TestEveryAttackFailsAfterAKill(t *testing.T) {
	t.Parallel()
	for _, a := range slices.Concat(settingsAttacks(), configAttacks(), repositoryAttacks()) {
		if a.warns == "" { // a mount stopped it before the kill
			continue
		}
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			w := h.NewWorld(t, h.OrdinaryUser())
			prepare(w, a.given)
			tree := w.StartTree(h.TreeOptions{}, a.argv(w, "zuno run", "\necho planted; sleep 600")...)
			tree.Expect("planted")
			tree.SignalGroup(syscall.SIGKILL)
			if tree.WantNoSurvivors(); a.hostRan(w) {
				t.Errorf("the host ran it: %q", w.List("."))
			}
		})
	}
}

// On a terminal, the sandbox's first process is in Zuno's group, and is killed with it.
func TestAKillOfTheGroupOnATerminal(t *testing.T) {
	t.Parallel()
	for name, argv := range map[string][]string{"run": {"zuno", "run", "--", "sh", "plant"}, "prompt": {"zuno"}} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			prepare(w, "")
			w.Write("plant", ":"+racer)
			terminal := w.StartOnTerminal(w.Command(argv...))
			if name == "prompt" {
				terminal.Type("sh plant\n")
			}
			terminal.Expect("up\r")
			w.Must(syscall.Kill(-terminal.PID, syscall.SIGKILL))
			terminal.Wait()
			w.Eventually("the report", func() bool {
				return slices.ContainsFunc(w.List("$XDG_STATE_HOME/zuno"), func(name string) bool {
					return strings.HasPrefix(name, "unreported") && w.Read("$XDG_STATE_HOME/zuno/"+name) != ""
				})
			})
			if w.Exists("opencode.json") {
				t.Error("the file is still there")
			}
			wantSetAside(w, w.Run("zuno", "run", "-c", ":"), "opencode.json")
		})
	}
}

func TestAKillAtAnyInstant(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		// The window follows the length of a whole run.
		window := 20 * time.Millisecond
		for round := range h.Rounds(40, 400) {
			options := h.TreeOptions{KillAfter: 1 + rand.N(window), KillGroup: round%2 == 0}
			if w.StartTree(options, "zuno", "run", "-c", ": > .mcp.json").WantNoSurvivors().Code == 0 {
				window -= window / 5
			} else {
				window += window / 20
			}
			if w.Exists(".mcp.json") {
				t.Fatalf("it stayed in round %d, with %+v", round, options)
			}
		}
		w.Run("zuno", "run", "-c", ": > .mcp.json").WantWarning(".mcp.json")
	})
}

// A run that starts while another's command has just made a file must not take it for the user's.
func TestAConcurrentRunIsNotFooled(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const await = "echo up; until [ -e $0 ]; do sleep 0.01; done"
		first := w.Start(w.Command("zuno", "run", "--", "sh", "-c", "echo 1 > .mcp.json; "+await, "first"))
		first.Expect("up")
		second := w.Start(w.Command("zuno", "run", "--", "sh", "-c", await+"; echo 2 > .mcp.json", "second"))
		second.Expect("up")
		w.Write("first", "")
		wantSetAside(w, first.Wait(), ".mcp.json")
		w.Write("second", "")
		wantSetAside(w, second.Wait(), ".mcp.json")
		if _, err := os.Lstat(w.Path(".mcp.json")); err == nil {
			w.T.Error("the file is still there")
		}
	})
}
