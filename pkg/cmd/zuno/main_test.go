//go:build unix

package zuno

import (
	"fmt"
	"strings"
	"testing"

	"zuno/pkg/internal/run/runner"
)

func TestDispatch(t *testing.T) {
	for args, want := range map[string]string{
		"":                             ":",
		"--version":                    ":--version",
		"debug --help":                 "debug:--help",
		"--hide run run --write a run": "run:--hide run --write a run",
		"-elc help":                    "run:-elc help",
		"--json -c help":               "run:--json -c help",
		"-c help":                      "run:-c help",
		"-l --network=deny -c -- run":  "run:-l --network=deny -c -- run",
		"--check debug --mode m sandbox --network n": "debug sandbox:--check --mode m --network n",
		"rnu -- ls":      `usage_error: zuno has no subcommand "rnu"`,
		"debug":          `usage_error: zuno has no subcommand "debug"`,
		"debug nonsense": `usage_error: zuno has no subcommand "debug nonsense"`,
		"-- run ls":      "usage_error: a subcommand must come before --",
		"--nonsense run": `invalid_config: zuno has no flag "--nonsense"`,
	} {
		sub, rest, err := dispatch(strings.Fields(args))
		got := sub.name + ":" + strings.Join(rest, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("zuno %s: got %q, want %q", args, got, want)
		}
	}
}

func TestProgram(t *testing.T) {
	t.Setenv("SHELL", "")
	syntax := runSubcommand().syntax()
	spell := func(p runner.Program) string { return fmt.Sprintf("%T%+v", p, p) }
	for args, want := range map[string]string{
		"ls -c":             spell(runner.Argv{"ls", "-c"}),
		"-c script zero -l": spell(runner.Script{Text: "script", Params: []string{"zero", "-l"}}),
		"-ec -l -- -script": spell(runner.Script{Text: "-script", Login: true, Errexit: true}),
		"-c":                "usage_error: -c needs a script",
		"-c x --hide=y":     `usage_error: "--hide=y" comes after the script, where flags have ended`,
		"-c x --redact":     `usage_error: "--redact" comes after the script, where flags have ended`,
		"-l ls":             "usage_error: -l is only for a script",
		"--":                "usage_error: no command to run",
	} {
		line, err := syntax.Parse(strings.Fields(args))
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := program(syntax, line)
		got := spell(parsed)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("zuno run %s: got %q, want %q", args, got, want)
		}
	}
}
