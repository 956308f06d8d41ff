// Package foreground makes a program stand in for the command that it runs:
// the same stdio, signals, job control and exit code.
//
// A program that runs one command calls [CatchSignals] and then [Job.Run]. One
// that runs many, as a shell does, uses a [Series].
package foreground

import (
	"io"
	"os"
	"syscall"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// Command is ready to start, with this process's stdio, as a member of its job.
// One of its methods is called, once.
type Command interface {
	Start() (Process, error)
	Discard()
}

// Process is a running command. [client.Process] is one, and documents the methods.
type Process interface {
	Signal(syscall.Signal)
	Cancel()
	Wait(onStop func()) (client.Result, error)
}

// Quick is a [Process] that can spare a short command the threads which relay signals.
type Quick interface {
	// EndsAtOnce waits for a moment, or until a descriptor is readable. If it is true, Wait will not block.
	EndsAtOnce(interrupt int) bool
}

// Run runs the command as this program's last act, and returns the code to exit with.
func (j *Job) Run(command Command) int {
	if signal, interrupted := j.earlySignal(); interrupted {
		command.Discard()
		return j.exit(killedBy(signal))
	}
	process, err := command.Start()
	if err != nil {
		return notice.Fail(os.Stderr, err)
	}
	if j.releasePipes(); !j.endsAtOnce(process) {
		go j.relaySignals(process.Signal)
	}
	result, err := process.Wait(stopJob)
	j.reclaimTerminal()
	if err := Report(result, err); err != nil {
		return notice.Fail(os.Stderr, err)
	}
	if j.Explain && result.ExitCode == 0 {
		notice.Denials(os.Stderr, result.Denials)
	}
	return j.exit(result)
}

// killedBy is the result of a command that a signal kept from starting.
func killedBy(signal syscall.Signal) client.Result {
	return client.Result{ExitCode: policy.ExitSignal + int(signal), Signal: signal}
}

// Report prints a result's warnings and explanations, and returns the failure to print after
// them, if any.
func Report(result client.Result, err error) error { return ReportTo(os.Stderr, result, err) }

// ReportTo is [Report] for another place than stderr.
func ReportTo(w io.Writer, result client.Result, err error) error {
	for _, warning := range result.Warnings {
		notice.Warn(w, warning)
	}
	if result.ExitCode != 0 {
		notice.Denials(w, result.Denials)
	}
	if err == nil && result.TimedOut {
		return policy.Errorf(policy.Timeout, "the command ran out of time, and was ended with all that it started").
			Hint("allow it longer with --timeout")
	}
	return err
}
