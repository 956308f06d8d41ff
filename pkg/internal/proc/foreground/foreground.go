// Package foreground makes a program stand in for the command that it runs:
// the same stdio, signals, job control and exit code.
package foreground

import (
	"os"
	"sync"

	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// Prepare makes a command ready to start.
type Prepare func(sandbox.Command) (*sandbox.PreparedCommand, error)

// Run runs c as this program's last act, and returns the code to exit with.
// Set c.Stdout only if prepare will have this process write there itself.
func Run(c sandbox.Command, prepare Prepare) int {
	return RunWith(c, prepare, func(*sandbox.Process) {})
}

// RunWith is [Run], and calls started once the command has.
func RunWith(c sandbox.Command, prepare Prepare, started func(*sandbox.Process)) int {
	handedOver := 1
	if c.Stdout == nil {
		handedOver, c.Stdout = 2, os.Stdout
	}
	c.Stdin, c.Stderr, c.Foreground = os.Stdin, os.Stderr, true
	// Catching signals takes new threads. Until then a signal ends Zuno, and
	// nothing has run.
	var job *job
	c.Meanwhile = sync.OnceFunc(func() { job = newJob() })
	prepared, err := prepare(c)
	if err != nil {
		return notice.Fail(os.Stderr, err)
	}
	if signal, interrupted := job.pending(); interrupted {
		prepared.Discard()
		return job.exit(sandbox.Result{ExitCode: policy.ExitSignal + int(signal), Signal: signal})
	}
	process, err := prepared.Start()
	if err != nil {
		return notice.Fail(os.Stderr, err)
	}
	started(process)
	job.follow(process)
	releasePipes(handedOver)
	result, err := process.Wait()
	job.reclaimTerminal()
	if err := Report(result, err); err != nil {
		return notice.Fail(os.Stderr, err)
	}
	return job.exit(result)
}

// Report prints a result's warnings and explanations, and returns the failure to print after
// them, if any.
func Report(result sandbox.Result, err error) error {
	for _, warning := range result.Warnings {
		notice.Warn(os.Stderr, warning)
	}
	if result.ExitCode != 0 {
		notice.Denials(os.Stderr, result.Denials)
	}
	if err == nil && result.TimedOut {
		return policy.Errorf(policy.Timeout, "the command ran out of time, and was ended with all that it started").
			Hint("allow it longer with --timeout")
	}
	return err
}
