// Package guard ties a process tree to the life of another process.
//
// The guard is two processes. The first stands in for the command and watches
// the parent. The second supervises the tree, and ends it when the first says
// so or is itself killed. Zuno starts only the second, and does the work of
// the first itself.
package guard

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// Options describe a guarded command.
type Options struct {
	Args []string
	// Parent is the process to watch. Zero is this one's parent.
	Parent         int
	Grace, Timeout time.Duration
}

// Run runs the command as this program's last act, and returns the exit code.
func Run(options Options) int {
	watch, err := watchParent(options.Parent)
	if err != nil {
		return fail(err)
	}
	dir, err := paths.CurrentDir()
	if err != nil {
		return fail(err)
	}
	terminal := client.HasTerminal()
	job, supervisor, err := startSupervisor(terminal)
	if err != nil {
		notice.Fail(os.Stderr, err)
		return fail(errors.New("the command's supervisor did not start"))
	}
	return job.Run(command{supervisor: supervisor, parent: watch, request: &wire.Start{
		Args: options.Args, Dir: dir, Env: environment(dir), Timeout: options.Timeout, Grace: options.Grace, Foreground: terminal,
	}})
}

// startSupervisor starts the second process, and catches signals while it waits for it.
func startSupervisor(onTerminal bool) (*foreground.Job, client.Supervisor, error) {
	helpers, err := paths.ProgramDir()
	if err != nil {
		return nil, nil, err
	}
	pending, err := client.StartGuard(client.Options{Helpers: helpers, SharedGroup: onTerminal})
	if err != nil {
		return nil, nil, err
	}
	job := foreground.CatchSignals()
	supervisor, err := pending.Finish()
	return job, supervisor, err
}

// cancelWhenEnded cancels the command only if the parent is known to have ended.
func cancelWhenEnded(watch parentWatch, stderr io.Writer, cancel func()) {
	if err := watch.wait(); err != nil {
		notice.Warn(stderr, "the watch on the guard's parent broke, so the command runs on unwatched: "+err.Error())
		return
	}
	cancel()
}

func fail(reason error) int {
	fmt.Fprintln(os.Stderr, "child-process guard failed:", notice.Plain(reason.Error()))
	return policy.ExitFailure
}

// Invoked reports whether args ask this program to be the supervisor.
func Invoked(args []string) bool { return wire.IsSupervisor(args) }

// Supervise serves until its caller hangs up, and exits. It returns only to
// report a failure, with the exit code.
func Supervise(args []string) int {
	socket, err := wire.SupervisorSocket(args)
	if err == nil {
		err = supervise(socket)
	}
	return notice.Fail(os.Stderr, err)
}
