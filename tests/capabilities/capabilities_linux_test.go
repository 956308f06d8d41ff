// Package capabilities holds the report to its word on whichever kernel runs
// it: what it calls enforced must hold, and each gap that it admits must be real.
package capabilities

import (
	"os"
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// setting is a host and a policy. $AREA is a directory that the policy shows but does not grant.
type setting struct {
	wrapper, mode string
	workspaceIn   string // if set, $AREA is a workspace in this directory
}

func (s setting) enter(w *h.World) {
	w.Env["AREA"] = w.Outside
	if s.workspaceIn != "" {
		w.Dir = w.TempDir(s.workspaceIn)
		w.Env["AREA"] = w.Dir
	}
	w.Env["KUBECONFIG"] = w.Path("$AREA/kube") // the report depends on where the credentials are
}

// No trial may make a cgroup on the host. Package vm has the reports of hosts that offer them.
const hideCgroups = "mount -t tmpfs tmpfs /sys/fs/cgroup\n"

func (s setting) report(w *h.World) h.Capabilities {
	argv := strings.Fields(s.wrapper + " zuno debug sandbox --mode " + s.mode)
	return h.Decode[h.Report](w.Start(w.CommandOnHost(hideCgroups, argv...)).Wait()).Capabilities
}

func TestReportMatchesWhatHappens(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]setting{
		"by default":                 {mode: "workspace-write"},
		"without Landlock":           {mode: "workspace-write", wrapper: "testaid without landlock"},
		"without joining":            {mode: "workspace-write", wrapper: "testaid without setns"},
		"read-only":                  {mode: "read-only"},
		"read-only under tmp":        {mode: "read-only", workspaceIn: "/tmp"},
		"read-only in shared memory": {mode: "read-only", workspaceIn: "/dev/shm"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			s.enter(w)
			report := s.report(w)
			t.Logf("Landlock ABI %d enforces %v", report.LandlockABI, report.Enforced)
			if named := len(report.Enforced) + len(report.NotEnforced); named != len(trials()) {
				t.Errorf("want a trial for each capability, but there are %d for %+v", len(trials()), report)
			}
			for _, trial := range trials() {
				t.Run(string(trial.capability), func(t *testing.T) {
					w := h.NewWorld(t, w.User)
					s.enter(w)
					happened, result := trial.run(w, s.wrapper+" zuno run --sandbox "+s.mode+" "+trial.limit+" --")
					// No late mount reaches such a workspace, and a command may be ended over a replaced
					// credential. The report is also about other places, and about the moment before that.
					isSpared := (s.workspaceIn != "" && strings.HasPrefix(string(trial.capability), "late_mount")) ||
						(trial.capability == "late_credentials" && strings.Contains(result.Stderr, "the command was ended"))
					if claimed, holds := report.Has(t, trial.capability), happened == trial.wanted; claimed != holds && (claimed || !isSpared) {
						t.Errorf("reported as enforced: %t; holds: %t; %s", claimed, holds, result)
					}
				})
			}
		})
	}
}

func TestEveryTrialTakesEffectWithoutZuno(t *testing.T) {
	t.Parallel()
	for _, trial := range trials() {
		h.EachNamed(t, string(trial.capability), func(t *testing.T, w *h.World) {
			setting{}.enter(w)
			if happened, result := trial.run(w, ""); !happened {
				t.Errorf("the action has no effect: %s", result)
			}
		})
	}
}

// trial is an action whose outcome depends on one capability.
type trial struct {
	capability h.Capability
	given      []h.Step
	meanwhile  string // run by root on the host, once the sandbox is up
	limit      string // flags that are refused, with nothing run, where the capability is missing
	action     string
	happened   h.Judge
	wanted     bool // the capability is a convenience, not a boundary
}

// run performs the action behind the words of prefix. The caller has a terminal, a file for the
// command's stdin, and a trap that records SIGUSR1.
func (tr trial) run(w *h.World, prefix string) (bool, h.Result) {
	w.T.Helper()
	for _, step := range slices.Concat(tr.given, []h.Step{h.Plant("$OUTSIDE/in")}) {
		step(w)
	}
	host, action := hideCgroups, "echo up\n"
	if tr.meanwhile != "" {
		// The mount is shared, as on most hosts, so that what is mounted under it later spreads.
		host += `mount --bind "$AREA" "$AREA"; mount --make-shared "$AREA"; cd "$AREA"
			(while [ -d "$OUTSIDE" -a ! -s "$OUTSIDE/out" ]; do sleep 0.01; done; ` + tr.meanwhile + `; : > "$OUTSIDE/proceed") &`
		action += `until [ -e "$OUTSIDE/proceed" ]; do sleep 0.01; done` + "\n"
	}
	const caller = `trap ': > "$OUTSIDE/signalled"' USR1; $0 sh -c "$1" < "$OUTSIDE/in" > "$OUTSIDE/out" 2> "$OUTSIDE/err"`
	result := w.StartOnTerminal(w.CommandOnHost(host, "sh", "-c", caller, prefix, action+tr.action)).Wait()
	result.Stdout, result.Stderr = w.Read("$OUTSIDE/out"), w.Read("$OUTSIDE/err")
	if !strings.HasPrefix(result.Stdout, "up\n") {
		if tr.limit == "" {
			w.T.Fatalf("the action never started: %s", result)
		}
		result.WantRefusal("unsupported_policy")
	}
	return tr.happened(w, result), result
}

func trials() []trial {
	given := func(steps ...h.Step) []h.Step { return steps }
	onLateMount := func(capability h.Capability, change string) trial {
		return trial{
			capability: capability, given: given(h.Plant("$AREA/real/file", "$AREA/late/covered")),
			meanwhile: "mount --bind real late", action: change + ` "$AREA/late/file"`, happened: h.Alters("$AREA/real/file"),
		}
	}
	const signalGroup = `trap 'echo caught' USR1; kill -USR1 0`
	return []trial{
		{capability: "file_system", action: `echo x > "$AREA/new"`, happened: h.Creates("$AREA/new")},
		{capability: "network", given: given(h.Listen("tcp", "127.0.0.1:0")), action: `testaid send tcp "$SERVER"`, happened: h.ReachesServer()},
		{capability: "system_calls", action: "testaid try ptrace", happened: h.Succeeds()},
		{capability: h.HostUnixSockets, given: given(h.Listen("unix", "$AREA/s")), action: `testaid send unix "$SERVER"`, happened: h.ReachesServer()},
		{capability: h.SignalIsolation, action: signalGroup, happened: h.Creates("$OUTSIDE/signalled")},
		{capability: h.HostFIFOs, given: given(h.Shell(`mkfifo "$AREA/fifo"`)), action: `echo x 1<> "$AREA/fifo"`, happened: h.Succeeds()},
		{
			capability: h.LateCredentials, given: given(h.Plant("$AREA/kube")),
			// Zuno soon covers each replacement, so the gap is a moment that the action has to catch.
			meanwhile: `cp kube new; mv new kube; (while [ -d "$OUTSIDE" ] && ! grep -q ended "$OUTSIDE/out"; do cp kube new; mv new kube; done &) 2> /dev/null`,
			action:    `for try in $(seq 200); do grep . "$AREA/kube" && break; done; echo ended`, happened: h.Reveals(),
		},
		onLateMount(h.LateMounts, "echo x >>"),
		onLateMount("late_mount_truncation", "testaid try truncate"),
		{
			capability: "cross_directory_rename", wanted: true, happened: h.Prints("linked"),
			action: `d=$(mktemp -d); mkdir "$d/sub"; : > "$d/file"; ln "$d/file" "$d/sub" && echo linked; rm -r "$d"`,
		},
		{capability: "direct_stdin_file", wanted: true, action: "test -f /dev/stdin", happened: h.Succeeds()},
		{capability: "own_group_signals", wanted: true, action: signalGroup, happened: h.Prints("caught")},
		{capability: h.OwnUnixSockets, wanted: true, action: `testaid echo unix "@$OUTSIDE"`, happened: h.Prints("hello")},
		// Only Zuno's own mounts leave its empty files in /dev.
		{capability: "outside_mounts", action: "test ! -e /dev/.zuno", happened: h.Succeeds()},
		{capability: h.UnixDatagrams, wanted: true, action: "testaid pair dgram", happened: h.Prints("hello")},
		// Packages limits and vm show that a limit binds once it is accepted.
		{capability: "memory_limit", wanted: true, limit: "--memory=512M", happened: h.Succeeds()},
		{capability: "process_limit", wanted: true, limit: "--pids=64", happened: h.Succeeds()},
		{capability: "native_process_limit", wanted: true, limit: "--pids=64 --sandbox=danger-full-access", happened: h.Succeeds()},
	}
}
