//go:build unix

package zuno

import (
	"strings"
	"testing"
)

func TestDispatch(t *testing.T) {
	for args, want := range map[string]string{
		"":                             ":",
		"--version":                    ":--version",
		"debug --help":                 "debug:--help",
		"--hide run run --write a run": "run:--hide run --write a run",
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

func TestCommandArgs(t *testing.T) {
	t.Setenv("SHELL", "")
	syntax := runSubcommand().syntax()
	for args, want := range map[string]string{
		"ls -c":             "ls -c",
		"-c script zero -l": "/bin/sh -c -- script zero -l",
		"-ec -l -- -script": "/bin/sh -l -e -c -- -script",
		"-c":                "usage_error: -c needs a script",
		"-c x --hide=y":     `usage_error: "--hide=y" comes after the script, where flags have ended`,
		"-l ls":             "usage_error: -l is only for a script",
		"--":                "usage_error: no command to run",
	} {
		line, err := syntax.Parse(strings.Fields(args))
		if err != nil {
			t.Fatal(err)
		}
		argv, err := commandArgs(syntax, line)
		got := strings.Join(argv, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("zuno run %s: got %q, want %q", args, got, want)
		}
	}
}
