// Package attach joins a command of package box to package foreground, which
// runs it on this process's stdio, as a member of its job.
package attach

import (
	"os"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/proc/foreground"
)

// Stdio returns options that give a command this process's stdio and terminal, and
// the pipes that its arguments name.
func Stdio(o box.Options) box.Options {
	o.Stdin, o.Stdout, o.Stderr, o.Foreground = os.Stdin, os.Stdout, os.Stderr, true
	o.NamedPipes = true
	return o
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
