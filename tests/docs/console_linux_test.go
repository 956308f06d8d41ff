package docs

import (
	"net"
	"regexp"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// exchange is a command of a console block, and the output shown for it.
type exchange struct{ command, output string }

// The commands of a block share one bash, and start in an empty repository that is shown as
// ~/project. The home has a .bashrc, a diary and an SSH key.
func TestConsoleBlocksPrintWhatTheyShow(t *testing.T) {
	eachBlock(t, []string{"console"}, func(w *h.World, b block) {
		if b.exempt {
			w.T.Skip("the page marks this block as not run")
		}
		w.Env["SHELL"] = "/bin/bash"
		w.Write("$HOME/.bashrc", "")
		w.Write("$HOME/Documents/diary", "a secret\n")
		w.Write("$HOME/.ssh/id_ed25519", "a private key\n")

		shown := exchanges(w.T, keepLocal(w, b.text))
		script := `exec 2>&1; separate() { local code=$?; printf '\036'; return $code; }` + "\n"
		for _, e := range shown {
			script += e.command + "separate\n"
		}
		result := w.Run("bash", "-c", script)
		shorten := strings.NewReplacer(w.Workspace, "~/project", w.Home, "~", h.BinDir(), "/usr/local/bin")
		printed := strings.Split(shorten.Replace(result.Stdout), "\036")
		if len(printed) != len(shown)+1 {
			w.T.Fatalf("the shell ended early: %s", result)
		}
		for i, e := range shown {
			if !shows(e.output, printed[i]) {
				w.T.Errorf("$ %sthe page shows:\n%sbut it printed:\n%s", e.command, e.output, printed[i])
			}
		}
	})
}

// keepLocal points an example at a port that the test holds, and at a name that cannot exist, so that
// it would reach nobody even if the sandbox let it out.
func keepLocal(w *h.World, example string) string {
	for _, match := range regexp.MustCompile(`(?:127\.0\.0\.1|localhost):(\d+)`).FindAllStringSubmatch(example, -1) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		w.Must(err)
		w.T.Cleanup(func() { _ = listener.Close() })
		_, port, err := net.SplitHostPort(listener.Addr().String())
		w.Must(err)
		example = regexp.MustCompile(`\b`+match[1]+`\b`).ReplaceAllString(example, port)
	}
	return strings.ReplaceAll(example, "example.com", "example.invalid")
}

func exchanges(t testing.TB, text string) (all []exchange) {
	t.Helper()
	for line := range strings.Lines(text) {
		switch command, typed := strings.CutPrefix(line, "$ "); {
		case typed:
			all = append(all, exchange{command: command})
		case len(all) == 0:
			t.Fatalf("%q comes before any command", line)
		case strings.HasSuffix(all[len(all)-1].command, "\\\n"):
			all[len(all)-1].command += line
		default:
			all[len(all)-1].output += line
		}
	}
	return all
}

// shows reports whether printed is the shown text, in which "..." stands for any part of a line, or
// alone on its line for any number of lines.
func shows(shown, printed string) bool {
	pattern := ""
	for line := range strings.Lines(strings.TrimRight(shown, "\n") + "\n") {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`)
		}
	}
	return regexp.MustCompile(`^` + pattern + `$`).MatchString(strings.TrimRight(printed, "\n") + "\n")
}

func TestOnlyDotsAreLenient(t *testing.T) {
	for _, c := range []struct {
		shown, printed string
		want           bool
	}{
		{"", "", true},
		{"", "a warning\n", false},
		{"a.c\n", "abc\n", false},
		{"a\n", "a\nb\n", false},
		{"a ... z\n", "a b c z\n", true},
		{"a ...\n", "a b\nc\n", false},
		{"a\n...\nz\n", "a\nb\nc\nz\n", true},
		{"a\n...\nz\n", "a\nb\n", false},
	} {
		if got := shows(c.shown, c.printed); got != c.want {
			t.Errorf("shows(%q, %q) is %t", c.shown, c.printed, got)
		}
	}
}
