// Package client is Zuno's end of package wire: it launches a supervisor, and
// carries requests to it and each command's events back.
package client

import (
	"os"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// Supervisor is a process that is ready to run commands: a sandbox's PID 1, or
// zuno-guard.
type Supervisor interface {
	// Start runs a command. The channel gets its Stopped messages, then an
	// Exited or a Failed one. [StartProcess] does the rest.
	Start(request *wire.Start, files []*os.File) (<-chan wire.Message, error)
	// Send passes on a Signal, Cancel or Stopped message, if the supervisor lives.
	Send(wire.Message)
	// Alive reports whether the supervisor is still there.
	Alive() bool
	// Busy reports whether a command, or anything that one started, may be running.
	Busy() bool
	// PID is that of a sandbox's first process, as the host numbers it, or else 0.
	PID() int
	// Gone is closed once the supervisor and its processes are.
	Gone() <-chan struct{}
	// Sockets returns what [Options] asked for, for the caller to own.
	Sockets() []int
	// Close ends every process, and returns when they are gone.
	Close()
}

// Options say what a supervisor will be used for.
type Options struct {
	// Helpers is the directory of zuno-shell and zuno-guard.
	Helpers string
	// Warm means that there may be more than one command.
	Warm bool
	// SharedGroup keeps the supervisor in this process group, on its terminal.
	SharedGroup bool
	// Limits bound the memory and processes of all its commands together.
	Limits policy.Limits
	// Ptrace is for the filter of a Linux sandbox.
	Ptrace policy.Ptrace
	// Listen and Publishes ask for sockets in the sandbox, as in [wire.Setup].
	Listen    []uint16
	Publishes bool
	// Launcher and Scratch have zuno-guard confine commands, as in [wire.Setup].
	Launcher []string
	Scratch  string
	// Terminal holds the caller's files, of which one may be a terminal.
	Terminal [3]*os.File
}

var isOnlyCommand bool

// ExpectOneCommand says that this program is Zuno's own, and has no child but those of one
// command. It may then become the parent of orphans, which ends a sandbox sooner.
func ExpectOneCommand() { isOnlyCommand = true }
