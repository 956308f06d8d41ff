//go:build unix

package blackbox

import (
	"os"
	"runtime"
	"slices"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

func allCases() []h.Case {
	return slices.Concat(
		viewCases(), workspaceCases(), protectionCases(), gitCases(), credentialCases(), hidingCases(),
		environmentCases(), linuxOnly(privilegeCases()...), networkCases(), unixSocketCases(),
	)
}

func TestCasesWithoutZuno(t *testing.T) { h.Control(t, allCases()) }

func TestCasesInZunoRun(t *testing.T) { h.Check(t, h.ZunoRun(), allCases()) }

// With the home shown, only the list of credentials keeps them hidden.
func TestCredentialsWithTheHomeShown(t *testing.T) {
	cases := credentialCases()
	for i := range cases {
		cases[i].Policy.Read = []string{"$HOME"}
		cases[i].Allowed = cases[i].Allowed || cases[i].Name == "read an ordinary dotfile"
	}
	h.Check(t, h.ZunoRun(), cases)
}

func TestCasesInAWarmSandbox(t *testing.T) {
	h.Check(t, h.CommandLine{Program: []string{"testaid", "warm"}}, h.Sample(t, allCases()))
}

func TestCasesInZunoShell(t *testing.T) {
	h.Check(t, h.ZunoShell(), h.Sample(t, slices.Concat(viewCases(), hidingCases(), environmentCases(), networkCases())))
}

// eachSandbox is [h.Each], once with a fresh sandbox for each `zuno run`, and once with a named one.
func eachSandbox(t *testing.T, test func(*testing.T, *h.World)) {
	t.Helper()
	t.Parallel()
	h.EachNamed(t, "fresh", test)
	if runtime.GOOS == "linux" {
		h.EachNamed(t, "named", func(t *testing.T, w *h.World) {
			w.StartSandbox("test")
			w.Env["ZUNO_IN"] = "test"
			test(t, w)
		})
	}
}

// eachSandboxNamed is [eachSandbox] in a subtest, for the rows of a table.
func eachSandboxNamed(t *testing.T, name string, test func(*testing.T, *h.World)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { eachSandbox(t, test) })
}

// confined returns the argv that runs a command in the default sandbox.
func confined(argv ...string) []string { return append([]string{"zuno", "run", "--"}, argv...) }

// wantNothingRan requires a refusal of "touch ran".
func wantNothingRan(w *h.World, result h.Result, code string) {
	w.T.Helper()
	result.WantRefusal(code)
	if w.Exists("ran") {
		w.T.Fatalf("the command ran: %s", result)
	}
}

// promises reports whether this host's kernel has a capability.
func promises(w *h.World, capability h.Capability) bool {
	w.T.Helper()
	return h.ZunoRun().Capabilities(w).Has(w.T, capability)
}
