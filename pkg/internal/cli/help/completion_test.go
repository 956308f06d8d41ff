package help

import (
	"strconv"
	"strings"
	"testing"

	"zuno/pkg/internal/text/flags"
)

// complete answers for the last word of line, which is empty after a trailing space.
func complete(line string) (answer Answer, before int) {
	shared := []flags.Flag{{Name: "--mode", Value: "M", Choices: []string{"a", "b"}}, {Name: "--in", Value: "PATH"}}
	words := strings.Split(line, " ")
	before = len(words) - 1
	return Complete([]Subcommand{
		{Flags: shared},
		{Name: "run", Flags: append(shared, flags.Flag{Name: "-c"}), ScriptFlag: "-c"},
		{Name: "log list", Flags: []flags.Flag{{Name: "--at", Value: "DIR"}}},
		{Name: "log check"},
		{Name: "help", Topics: []flags.Row{{Term: "run"}, {Term: "log list"}}},
	}, words[:before], words[before]), before
}

func TestComplete(t *testing.T) {
	for line, want := range map[string]string{
		"":                  "words run log help",
		"--in run ":         "words run log help",
		"log ":              "words list check",
		"log list ":         "words",
		"log list -":        "words --at --help --version",
		"log list --at ":    "directories",
		"--mode ":           "words a b",
		"run --in=x":        "files",
		"run ":              "command 1",
		"--in x run -- ":    "command 4",
		"run -- -":          "command 2",
		"run ls --mode ":    "command 1",
		"-c run ":           "words",
		"help ":             "words run log",
		"help log ":         "words list",
		"-- ":               "words",
		"nonsense ":         "words",
		"run --nonsense x ": "words",
	} {
		answer, _ := complete(line)
		got := string(answer.Kind)
		if answer.Kind == Command {
			got += " " + strconv.Itoa(answer.Skip)
		}
		for _, word := range answer.Words {
			got += " " + word.Term
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func FuzzComplete(f *testing.F) {
	for _, seed := range []string{"", "run -- ls ", "--mode=a log  list --at", "help log -"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if answer, before := complete(line); answer.Skip < 0 || answer.Skip > before {
			t.Errorf("skips %d of %d words", answer.Skip, before)
		}
	})
}
