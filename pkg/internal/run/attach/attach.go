// Package attach joins a command of package box to package foreground, which
// runs it on this process's stdio, as a member of its job.
package attach

import (
	"os"

	"golang.org/x/term"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// Stdio returns options that give a command this process's stdio and terminal, and
// the pipes that its arguments name.
func Stdio(o box.Options) box.Options {
	o.Stdin, o.Stdout, o.Stderr, o.Foreground = os.Stdin, os.Stdout, os.Stderr, true
	o.NamedPipes = true
	if term.IsTerminal(int(os.Stderr.Fd())) {
		o.Announce = AnnounceOn(os.Stderr)
	}
	return o
}

// AnnounceOn writes to a terminal while the command may be drawing: it starts on a line
// of its own, and leaves a full-screen program alone.
func AnnounceOn(terminal *os.File) func(policy.Denial) {
	return func(denial policy.Denial) {
		if takesLines(terminal) {
			_, _ = terminal.WriteString("\r\n")
			notice.Hint(terminal, denial.String())
		}
	}
}

// Command is a command that was prepared with [Stdio], as package foreground takes it.
type Command struct{ *box.Prepared }

// Start implements [foreground.Command].
func (c Command) Start() (foreground.Process, error) {
	process, err := c.Prepared.Start()
	if err != nil {
		return nil, err
	}
	return process, nil
}
