package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// DefaultGrace is the time between TERM and KILL when a tree is ended.
const DefaultGrace = client.DefaultGrace

// Command describes a program to run.
type Command struct {
	// Args is the program and its arguments. The program is looked up on the
	// command's own PATH, inside the sandbox.
	Args []string

	// Dir is the working directory, absolute or from the workspace. If empty,
	// it is the current directory if that is in the workspace, and otherwise
	// the workspace.
	Dir string

	// Env is the environment, as NAME=VALUE entries of which the last wins. If
	// nil, it is this process's. Secrets are removed either way. It applies to
	// the command alone, never to the programs that build the sandbox.
	Env []string

	// An *os.File is handed to the command as it is, nil is the null device,
	// and anything else is copied through a pipe. If Stdout and Stderr are the
	// same writer, they share one pipe and keep their order.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// ExtraFiles become descriptors 3 and up. They must be pipes or sockets,
	// which lead to nothing on the host but their other end.
	ExtraFiles []*os.File

	// Timeout ends the command's whole process tree. If the policy has a limit
	// too, the shorter holds.
	Timeout time.Duration

	// Grace is the time between TERM and KILL. Zero means [DefaultGrace].
	Grace time.Duration

	// Foreground lets the command use this process's controlling terminal, if
	// there is one, as a member of the same job. Otherwise it gets a session of
	// its own.
	Foreground bool

	// Explain also looks for refusals in the command's error output, which then
	// passes through a pipe even if Stderr is a file.
	Explain bool

	// OnDenial, if set, is called from any goroutine as the proxy refuses a
	// connection: once for each target, and at most [MaxDenials] times. In a warm
	// sandbox it also hears of background processes, until the next command starts.
	OnDenial func(policy.Denial)

	// Meanwhile, if set, is work for [Prepare] to do while it waits for the
	// sandbox. It has been called if Prepare succeeds.
	Meanwhile func()
}

func (c *Command) check() error {
	invalid := func(detail, hint string) error {
		return policy.Errorf(policy.InvalidCommand, "%s", detail).Hint("%s", hint)
	}
	hasNUL := func(text string) bool { return strings.IndexByte(text, 0) >= 0 }
	switch {
	case len(c.Args) == 0:
		return invalid("there is no program to run", "put its name first in the arguments")
	case slices.ContainsFunc(c.Args, hasNUL) || slices.ContainsFunc(c.Env, hasNUL) || hasNUL(c.Dir):
		return invalid("an argument, variable or directory holds a NUL byte", "pass binary data on stdin")
	case len(c.ExtraFiles) > maxExtraFiles || slices.ContainsFunc(c.ExtraFiles, isNotChannel):
		return invalid("an extra file is not a pipe or socket, or there are too many", "pass at most 32, and give other files by path")
	case c.Timeout < 0 || c.Grace < 0:
		return invalid("a timeout or grace is negative", "use zero for the default")
	}
	return nil
}

const maxExtraFiles = 32

func isNotChannel(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0
}

// isInteractiveShell spots a shell that will do its own job control. It hands the
// terminal back to its first process group when it exits, so that must be one
// which has a number inside the sandbox.
func (c *Command) isInteractiveShell() bool {
	return slices.Contains([]string{"sh", "dash", "ash", "bash", "zsh", "ksh"}, filepath.Base(c.Args[0])) &&
		!slices.ContainsFunc(c.Args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}

// files returns those of c's streams that are files.
func (c *Command) files() (files [3]*os.File) {
	files[0], _ = c.Stdin.(*os.File)
	files[1], _ = c.Stdout.(*os.File)
	files[2], _ = c.Stderr.(*os.File)
	return files
}

func (c *Command) request(p policy.Policy, l *layout.Layout) *wire.Start {
	request := &wire.Start{Args: slices.Clone(c.Args), Dir: c.directory(l), Timeout: c.Timeout, Grace: c.Grace}
	if limit := p.Limits.Timeout; limit > 0 && (c.Timeout == 0 || limit < c.Timeout) {
		request.Timeout = limit
	}
	if c.Grace == 0 {
		request.Grace = DefaultGrace
	}
	return request
}

func (c *Command) directory(l *layout.Layout) string {
	switch {
	case c.Dir == "":
		return StartingDir(l.Workspace.Path)
	case filepath.IsAbs(c.Dir):
		return c.Dir
	}
	return filepath.Join(l.Workspace.Path, c.Dir)
}

// StartingDir is where a command with no Dir starts.
func StartingDir(workspace string) string {
	if dir, err := paths.CurrentDir(); err == nil && paths.Within(dir, workspace) {
		return dir
	}
	return workspace
}
