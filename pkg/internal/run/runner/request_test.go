//go:build unix

package runner

import (
	"strings"
	"testing"
)

func TestAScriptIsSpelledTheSameForEachReader(t *testing.T) {
	t.Setenv("SHELL", "")
	wrap := func(shell, text string) []string { return []string{shell, "-c", "own", text} }
	for _, c := range []struct {
		script               Script
		args, logged, judged string
	}{
		{Script{Text: "ls"}, "-c -- ls", "-c ls", "ls"},
		{Script{Text: "ls", Errexit: true}, "-e -c -- ls", "-e -c ls", "ls"},
		{Script{Text: "ls", Wrap: wrap}, "-c own ls", "-c ls", "ls"},
		// The gates read these as an argv.
		{Script{Text: "ls", Login: true, Errexit: true}, "-l -e -c -- ls", "-l -e -c -- ls", ""},
		{Script{Text: "$1", Params: []string{"sh", "ls"}}, "-c -- $1 sh ls", "-c -- $1 sh ls", ""},
	} {
		got := c.script.spell()
		if strings.Join(got.args, " ") != "/bin/sh "+c.args || strings.Join(got.logged, " ") != "/bin/sh "+c.logged || got.script != c.judged {
			t.Errorf("%+v: got %q", c.script, got)
		}
	}
}
