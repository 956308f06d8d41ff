//go:build unix

package gate

import (
	"os"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/policy"
)

// No test here runs a command: each only asks for a verdict.

const project = "/home/pat/src/app"

func script(text string) Command {
	return Command{Script: text, Dir: project, Env: []string{"HOME=/home/pat", "USER=pat", "PATH=/usr/bin:/bin", "EMPTY=", "OUT=/tmp/out"}}
}

func direct(args ...string) Command {
	c := script("")
	c.Args = args
	return c
}

// outcome spells a verdict: the refusal's code, the reasons asked, or "runs".
func outcome(v Verdict, err error) string {
	if err != nil {
		return string(policy.AsError(err).Code)
	}
	var reasons []string
	for _, q := range v.Questions {
		reasons = append(reasons, q.Reason.String())
	}
	if reasons == nil {
		return "runs"
	}
	return strings.Join(reasons, "+")
}

func expect(t *testing.T, s Situation, want string, scripts ...string) {
	t.Helper()
	s.Workspace = project
	for _, text := range scripts {
		if v, err := Judge(script(text), s); outcome(v, err) != want {
			t.Errorf("%.200q: got %s (%v), want %s", text, outcome(v, err), err, want)
		}
	}
}

func corpus(t testing.TB, name string, least int) []string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, "⏎", "\n")
	}
	slices.Sort(lines)
	if lines = slices.Compact(lines); len(lines) < least {
		t.Fatalf("%s has %d different scripts, want %d", name, len(lines), least)
	}
	return lines
}

func TestCatastrophesAreRefusedInEveryMode(t *testing.T) {
	scripts := corpus(t, "catastrophic.txt", 100)
	loosest := Situation{
		Rules: decide.Rules{Shell: layers("*=allow")}, Auto: true,
		Outcome: decide.Outcome{Kind: decide.ExplicitNative, Mode: policy.DangerFullAccess, Permission: decide.AllowAll},
	}
	expect(t, loosest, "catastrophic_command", scripts...)
	for _, text := range scripts {
		if got := outcome(Judge(direct("env", "bash", "-lc", text), Situation{})); got != "catastrophic_command" {
			t.Errorf("%q in an argv: got %s", text, got)
		}
	}
}

func TestEverydayCommandsAreNotRefused(t *testing.T) {
	expect(t, Situation{}, "runs", corpus(t, "everyday.txt", 300)...)
}

func TestAnArgvIsNotExpanded(t *testing.T) {
	for want, commands := range map[string][][]string{
		"runs":                 {{"rm", "-rf", "~"}, {"rm", "-rf", "/*"}, {"rm", "-rf", "$HOME"}, {"echo", ";", "rm", "-rf", "/"}},
		"catastrophic_command": {{"rm", "-rf", "/"}, {"sudo", "rm", "-r", "/home/pat"}},
	} {
		for _, args := range commands {
			if got := outcome(Judge(direct(args...), Situation{})); got != want {
				t.Errorf("%q: got %s, want %s", args, got, want)
			}
		}
	}
}

func TestValidation(t *testing.T) {
	for name, c := range map[string]Command{
		"NUL in an argument": direct("a", "b\x00"),
		"NUL in a script":    script("a\x00"),
		"empty name":         direct(""),
		"both":               {Args: []string{"a"}, Script: "a", Dir: "/"},
		"relative directory": {Script: "a", Dir: "."},
		"long script":        script(strings.Repeat("a", MaxScriptBytes+1)),
		"long argument":      direct("a", strings.Repeat("a", MaxArgumentBytes)),
		"many arguments":     direct(slices.Repeat([]string{"a"}, MaxArguments+1)...),
	} {
		if got := outcome(Judge(c, Situation{})); got != "invalid_command" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// Followed in full, each of these would take exponential or quadratic work.
func TestExplosiveScriptsEndAndHideNothing(t *testing.T) {
	repeat := strings.Repeat
	for _, start := range []string{
		"echo " + repeat("{a,b}", 200),
		"echo " + repeat("{", 50000) + repeat("}", 50000),
		"a=xx;" + repeat("a=$a$a;", 200) + ":",
		repeat("for a in 1 2 3 4; do ", 60) + ":" + repeat("; done", 60),
		repeat("eval ", 5000) + ":",
		repeat("env ", 20000) + ":",
		repeat("cd a;", 20000) + ":",
		": $((" + repeat("a[", 50000) + "))",
		"f(){ :; };" + repeat("g(){ f;f;f; }; f(){ g;g;g; };", 500) + "f",
		"echo " + repeat("a ", 10000) + "| xargs -I a echo " + repeat("a", 10000),
		"find " + repeat("a ", 10000) + repeat("-delete ", 10000),
	} {
		expect(t, Situation{}, "catastrophic_command", start+"\nrm -rf /")
	}
	expect(t, Situation{}, "catastrophic_command", repeat("eval ", 100)+"rm -rf /", repeat("sudo ", 40)+"rm -rf /")
}

func FuzzJudge(f *testing.F) {
	for _, text := range slices.Concat(corpus(f, "catastrophic.txt", 1), corpus(f, "everyday.txt", 1)) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := Situation{Workspace: project, Client: true, Outcome: decide.Outcome{Kind: decide.TrustedNative, Mode: policy.ReadOnly}}
		v, _ := Judge(script(text), s)
		for _, q := range v.Questions {
			if strings.ContainsAny(q.Text, "\n\x1b") {
				t.Errorf("the question %q is not one plain line", q.Text)
			}
		}
		s.Rules.Shell = []decide.RuleLayer{{Rules: []decide.Rule{{Pattern: "curl *", Action: decide.ActionDeny}}}}
		for _, first := range []string{"curl x\n", "rm -rf /\n"} {
			if _, err := Judge(script(first+text), s); err == nil {
				t.Errorf("%q hid the line %q before it", text, first)
			}
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	s := Situation{Workspace: project, Rules: decide.Rules{Shell: layers("git push *=deny,*--force*=ask")}}
	for name, c := range map[string]Command{
		"argv":   direct("go", "test", "./..."),
		"script": script(`cd web && rm -rf dist "$HOME/.cache/x" && npm run build 2>&1 | tail -n 20`),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Judge(c, s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
