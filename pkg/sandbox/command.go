package sandbox

import (
	"io"
	"os"
	"time"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

// DefaultGrace is the time between TERM and KILL when a tree is ended.
const DefaultGrace = client.DefaultGrace

// MaxDenials is how many distinct refusals of the proxy a command hears of.
const MaxDenials = proxy.MaxDenials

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
	// passes through a pipe even if Stderr is a file. It reports them even after exit 0.
	Explain bool

	// OnDenial, if set, is called from any goroutine as the proxy refuses a
	// connection: once for each target, and at most [MaxDenials] times. In a warm
	// sandbox it also hears of background processes, until the next command starts.
	OnDenial func(policy.Denial)

	// OnSecret, if set, is called from any goroutine before one of the policy's secrets is
	// first sent to a HOST:PORT. It hears of a warm sandbox's other commands too.
	OnSecret func(variable, target string)

	// Meanwhile, if set, is work for [Prepare] to do while it waits for the
	// sandbox. It has been called if Prepare succeeds.
	Meanwhile func()
}

func (c Command) options() box.Options {
	return box.Options{
		Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, ExtraFiles: c.ExtraFiles,
		Timeout: c.Timeout, Grace: c.Grace, Foreground: c.Foreground, Explain: c.Explain, OnDenial: c.OnDenial, OnSecret: c.OnSecret,
	}
}

// StartingDir is where a command with no Dir starts.
func StartingDir(workspace string) string { return plan.StartingDir(workspace) }
