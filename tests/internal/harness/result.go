package harness

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// Result is how a command ended.
type Result struct {
	Code           int            // -1 if a signal killed the process itself
	Signal         syscall.Signal // that signal
	Stdout, Stderr string

	t    testing.TB
	argv []string
}

func (r Result) String() string {
	end := fmt.Sprintf("exit %d", r.Code)
	if r.Signal != 0 {
		end = "signal: " + r.Signal.String()
	}
	return fmt.Sprintf("%.300q: %s\nstdout: %.2000q\nstderr: %.2000q", r.argv, end, r.Stdout, r.Stderr)
}

// WantCode requires an exit code.
func (r Result) WantCode(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Errorf("want exit %d, got %s", code, r)
	}
	return r
}

// Want requires an exit code, exactly this stdout, and nothing on stderr.
func (r Result) Want(code int, stdout string) {
	r.t.Helper()
	if r.Code != code || r.Stdout != stdout || r.Stderr != "" {
		r.t.Errorf("want exit %d, stdout %.2000q and no stderr, got %s", code, stdout, r)
	}
}

// WantRefusal requires exit 125, with an error of this code and a hint.
func (r Result) WantRefusal(code string) {
	r.t.Helper()
	if r.Code != 125 || r.Stdout != "" || r.Line("zuno: "+code+": ") == "" || r.Line("zuno: hint: ") == "" {
		r.t.Errorf("want exit 125 with %s and a hint, got %s", code, r)
	}
}

// WantWarning requires a warning that mentions subject.
func (r Result) WantWarning(subject string) {
	r.t.Helper()
	if !strings.Contains(r.Line("zuno: warning: "), subject) {
		r.t.Errorf("want a warning about %q, got %s", subject, r)
	}
}

// WantIn requires text to hold each of parts.
func WantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.10000s", part, text)
		}
	}
}

// WantNotIn requires text to hold none of parts.
func WantNotIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%.10000s", part, text)
		}
	}
}

// Line returns the first line of stderr that starts with prefix, or "".
func (r Result) Line(prefix string) string {
	for line := range strings.Lines(r.Stderr) {
		if strings.HasPrefix(line, prefix) {
			return line
		}
	}
	return ""
}

// Decode requires stdout to be one JSON value, and returns it.
func Decode[T any](r Result) T {
	r.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.Stdout), &value); err != nil {
		r.t.Fatalf("%v in %s", err, r)
	}
	return value
}
