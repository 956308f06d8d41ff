package flags

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"zuno/pkg/internal/sys/version"
	"zuno/pkg/policy"
)

func testSyntax() Syntax {
	return Syntax{Command: "tool run", Usage: "Usage: tool run", Flags: []Flag{
		{Name: "--network", Value: "N", Help: "what to reach", Choices: []string{"deny", "allow"}},
		{Name: "--write", Value: "PATH"}, {Name: "--check"}, {Name: "-c"}, {Name: "-l"},
	}}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]Line{
		"ls --nonsense":            {Operands: []string{"ls", "--nonsense"}},
		"- --check":                {Operands: []string{"-", "--check"}},
		"-- -- --check":            {Operands: []string{"--", "--check"}, Dashes: true},
		"--write a --write=b=c ls": {Given: []Given{{"--write", "a"}, {"--write", "b=c"}}, Operands: []string{"ls"}},
		"--write=--x --write -c x": {Given: []Given{{"--write", "--x"}, {"--write", "-c"}}, Operands: []string{"x"}},
		"-lc --check -- -x":        {Given: []Given{{"-l", ""}, {"-c", ""}, {"--check", ""}}, Operands: []string{"-x"}, Dashes: true},
	} {
		if got, err := testSyntax().Parse(strings.Fields(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestRun(t *testing.T) {
	for _, c := range []struct {
		args           string
		code           int
		stdout, stderr string
	}{
		{"ls --help", 7, "", ""},
		{"--help", 0, "what to reach\n                deny (default), allow\n", ""},
		{"-h", 0, "Usage: tool run\n", ""},
		{"--version", 0, "tool " + version.String() + "\n", ""},
		{"--check", 125, "", "usage_error: no command to run\nzuno: hint: "},
		{"--nework=deny ls", 125, "", "invalid_config: tool run has no flag \"--nework\"\nzuno: hint: did you mean --network?"},
		{"-network deny ls", 125, "", "did you mean --network?"},
		{"-lx ls", 125, "", "no flag \"-lx\""},
		{"--check=yes ls", 125, "", "--check takes no value"},
		{"--write", 125, "", "--write needs a value"},
		{"--write --network=deny ls", 125, "", "--write needs a value"},
		{"--write -- ls", 125, "", "--write needs a value"},
	} {
		var stdout, stderr strings.Builder
		syntax := testSyntax()
		code := syntax.Run(strings.Fields(c.args), &stdout, &stderr, func(line Line) (int, error) { return 7, syntax.NeedCommand(line) })
		holds := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
		if code != c.code || !holds(stdout.String(), c.stdout) || !holds(stderr.String(), c.stderr) {
			t.Errorf("%+v: got exit %d, stdout %q, stderr %q", c, code, &stdout, &stderr)
		}
	}
}

func TestNearest(t *testing.T) {
	valid := []string{"run", "read-only", "danger-full-access", "--network", "--workspace", "--write", "-c"}
	for word, want := range map[string]string{
		"rnu": "run", "readonly": "read-only", "READ_ONLY": "read-only", "full-access": "danger-full-access",
		"--net": "--network", "--writes": "--write", "--c": "-c", "-x": "", "off": "", "": "", strings.Repeat("run", 1e5): "",
	} {
		if got, ok := Nearest(word, valid); got != want || ok != (want != "") {
			t.Errorf("Nearest(%.20q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "90": 90 * time.Second, "0.25": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "0": 0,
	} {
		if got, err := Duration("--timeout", text); got != want || err != nil {
			t.Errorf("Duration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", ".", "soon", "-1s", "-1", "1m30", "1e3", "1.2.3", "99999999999999999999"} {
		if got, err := Duration("--timeout", text); err == nil || !strings.Contains(err.Error(), "invalid_config: --timeout") {
			t.Errorf("Duration(%q) = %v, %v; want a refusal", text, got, err)
		}
	}
}

// A line is refused with a hint, or its operands are an untouched tail of it
// and its flags mean the same when spelled out again.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "--write a -lc x", "--network=deny -- --check", "--write", "-\xff", "--=", "- -", "--write= "} {
		f.Add(strings.ReplaceAll(seed, " ", "\x00"))
	}
	f.Fuzz(func(t *testing.T, joined string) {
		syntax, args := testSyntax(), strings.Split(joined, "\x00")
		line, err := syntax.Parse(args)
		if err != nil {
			if typed := policy.AsError(err); typed.Code != policy.InvalidConfig || len(typed.Hints) == 0 {
				t.Fatalf("%q: %+v", args, typed)
			}
			return
		}
		if !slices.Equal(line.Operands, args[len(args)-len(line.Operands):]) {
			t.Fatalf("%q: operands %q", args, line.Operands)
		}
		var spelled []string
		for _, given := range line.Given {
			if flag, _ := syntax.find(given.Name); flag.Value != "" {
				given.Name += "=" + given.Value
			}
			spelled = append(spelled, given.Name)
		}
		again, err := syntax.Parse(slices.Concat(spelled, []string{"--"}, line.Operands))
		if err != nil || !slices.Equal(again.Given, line.Given) || !slices.Equal(again.Operands, line.Operands) {
			t.Fatalf("%q: %+v became %+v, %v", args, line, again, err)
		}
	})
}
