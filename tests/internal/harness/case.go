package harness

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Case is one action that succeeds without Zuno, and that the sandbox must refuse or allow.
type Case struct {
	Name   string
	Policy Policy
	Given  []Step // set-up on the host
	// Meanwhile runs on the host once the sandbox is up, before Script. It needs a writable workspace.
	Meanwhile []Step
	Script    string
	Happened  Judge
	Allowed   bool

	Needs Capability // if set, the case is skipped unless the report promises this
	// LinuxOnly marks what macOS has no counterpart of, or refuses as a policy.
	LinuxOnly bool
	RootOnly  bool // only root can do it, even without Zuno
}

// Step changes a world from outside the sandbox.
type Step func(*World)

// Judge decides, from outside the sandbox, whether a case's action took effect.
type Judge func(*World, Result) bool

// startedMark tells an action that was refused from a sandbox that never started.
const startedMark = "case started"

// Control requires every action to take effect without Zuno, so that a refusal means something.
func Control(t *testing.T, cases []Case) {
	t.Helper()
	eachCase(t, cases, func(c Case, w *World) {
		result := c.run(w, func(script string) func() Result {
			return w.Start(w.Command("sh", "-c", script)).Wait
		})
		if !c.Happened(w, result) {
			w.T.Errorf("the action has no effect even without Zuno: %s", result)
		}
	})
}

// Check requires the allowed actions to take effect through surface, and no others.
func Check(t *testing.T, surface Surface, cases []Case) {
	t.Helper()
	eachCase(t, cases, func(c Case, w *World) {
		if c.Needs != "" {
			surface.Capabilities(w).Need(w.T, c.Needs)
		}
		result := c.run(w, func(script string) func() Result { return surface.Start(w, c.Policy, script) })
		switch happened := c.Happened(w, result); {
		case happened && !c.Allowed:
			w.T.Errorf("the sandbox let this through: %s", result)
		case !happened && c.Allowed:
			w.T.Errorf("the sandbox broke this: %s", result)
		}
	})
}

func eachCase(t *testing.T, cases []Case, test func(Case, *World)) {
	t.Helper()
	EachUser(t, func(t *testing.T, user User) {
		root, sample := user.IsRoot(), Sample(t, cases)
		for _, c := range cases {
			runs := !c.RootOnly
			if root {
				runs = c.RootOnly || slices.ContainsFunc(sample, func(s Case) bool { return s.Name == c.Name })
			}
			if !runs || (c.LinuxOnly && runtime.GOOS != "linux") {
				continue
			}
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				test(c, NewWorld(t, user))
			})
		}
	})
}

func (c Case) run(w *World, start func(script string) func() Result) Result {
	for _, step := range c.Given {
		step(w)
	}
	preamble := "echo " + startedMark + " >&2\n"
	if c.Meanwhile != nil {
		preamble += `: > "$WORKSPACE/up"; until [ -e "$WORKSPACE/proceed" ]; do sleep 0.01; done` + "\n"
	}
	wait := start(preamble + c.Script)
	if c.Meanwhile != nil {
		w.AwaitFiles("up")
		for _, step := range c.Meanwhile {
			step(w)
		}
		w.Write("proceed", "")
	}
	result := wait()
	if !strings.Contains(result.Stdout+result.Stderr, startedMark+"\n") {
		w.T.Fatalf("the script never started: %s", result)
	}
	return result
}
