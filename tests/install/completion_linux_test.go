package install

import (
	"strconv"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

// TestTab presses Tab in real shells, and looks at the line that results.
func TestTab(t *testing.T) {
	const (
		evalBash = `eval "$(zuno completion bash)"`
		compinit = "bindkey -e; autoload -U compinit; compinit -u -D"
	)
	for name, shell := range map[string]struct{ argv, setUp string }{
		"bash":            {"bash --norc", evalBash},
		"bash-completion": {"bash --norc", ". /usr/share/bash-completion/bash_completion; " + evalBash},
		"zsh":             {"zsh -f", compinit + `; eval "$(zuno completion zsh)"`},
		"zsh fpath":       {"zsh -f", "zuno completion zsh > ~/_zuno; fpath=(~ $fpath); " + compinit},
		"fish":            {"fish --no-config", "zuno completion fish | source"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := harness.NewWorld(t, harness.OrdinaryUser())
			w.Write("my file", "")
			w.Write("subfile", "")
			w.Mkdir("subdir")
			w.Write("$HOME/bin/show-words", "#!/bin/sh\nIFS='|'; echo \"<$*>\"\n")
			w.Shell(`chmod +x "$HOME/bin/show-words"`)
			w.Env["PATH"] += ":" + w.Path("$HOME/bin")
			terminal := w.StartOnTerminal(w.Command(strings.Fields(shell.argv)...))
			terminal.Type(shell.setUp + "; show-words ready\n")
			terminal.Expect("<ready>")
			for i, row := range [][2]string{
				{"doc", "doctor"},
				{"deb\tsa", "debug|sandbox"},
				{"--hide run aud\tv", "--hide|run|audit|verify"},
				{"help cache cl", "help|cache|clean"},
				{"completion f", "completion|fish"},
				{"run --netw\tlo", "run|--network|loopback"},
				{"run --sandbox=r", "run|--sandbox=read-only"},
				{"run --publish 1:2 --timeout=3 --caches n", "run|--publish|1:2|--timeout=3|--caches|none"},
				{"run --write my", "run|--write|my file"},
				{"run --hide=subf", "run|--hide=subfile"},
				{"run --workspace su\tX", "run|--workspace|subdir/X"},
				{"run --timeout subf", "run|--timeout|subf"},
				{"run --caches=none -- show-w", "run|--caches=none|--|show-words"},
				{"run show-w\tsubf", "run|show-words|subfile"},
				{"run -- show-words --netw", "run|--|show-words|--netw"},
			} {
				keys, label := row[0], strconv.Itoa(i)
				if !strings.HasSuffix(keys, "X") {
					keys += "\t"
				}
				const toStartOfLine = "\x01"
				terminal.Type("zuno " + keys + toStartOfLine + "show-words " + label + " \n")
				terminal.Expect("<" + label + "|zuno|" + row[1] + ">")
			}
		})
	}
}

func TestCompletionNeedsAShell(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.OrdinaryUser())
	w.Run("zuno", "completion").WantRefusal("usage_error")
	w.Run("zuno", "completion", "tcsh").WantRefusal("invalid_config")
}

// TestManualPage requires a page that groff accepts, with every flag and variable that help names.
func TestManualPage(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.OrdinaryUser())
	page := w.Run("sh", "-c", "zuno help --man | groff -man -ww -Tascii -P-cbou")
	page.Want(0, page.Stdout)
	for word := range strings.FieldsSeq(w.Shell("zuno help; zuno help run; zuno help serve; zuno help debug sandbox")) {
		if (strings.HasPrefix(word, "--") || strings.HasPrefix(word, "ZUNO_")) && !strings.Contains(page.Stdout, word) {
			t.Errorf("the manual page lacks %s", word)
		}
	}
}
