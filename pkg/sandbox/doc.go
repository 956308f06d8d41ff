// Package sandbox runs commands inside an OS sandbox, much as [os/exec] runs
// them outside one.
//
// A [policy.Policy] says what a command may do. Its zero value is the safe
// default: write only to the workspace, read no credentials, use no network. A
// [Command] says what to run.
//
// The user's home is out of sight, except for toolchains, settings with their
// credentials filtered out, and the policy's ReadableRoots. On Linux a writable
// private home, which belongs to the workspace, takes its place. See docs/files.md.
//
// # One command
//
// [Prepare] builds a sandbox and returns a [PreparedCommand], which is the only
// thing that can be started. When the command ends, so does everything that it
// started.
//
//	prepared, err := sandbox.Prepare(policy.Policy{}, sandbox.Command{
//		Args:   []string{"make", "test"},
//		Stdout: os.Stdout,
//		Stderr: os.Stderr,
//	})
//	if err != nil {
//		return err // nothing ran
//	}
//	result, err := prepared.Run(ctx)
//
// # Many commands
//
// Building a sandbox takes several milliseconds. [Open] builds one [Sandbox] that
// then starts each command at about the cost of a plain fork, and runs any
// number at once. Its commands share /tmp, the loopback network and background
// processes.
//
// # Errors and results
//
// Unlike in os/exec, a command that runs and fails is not an error: its [Result]
// has the exit code, and says what the sandbox refused it. An error means that
// the command did not run, or that Zuno failed while it did. [policy.AsError]
// gives its stable code and its hints.
//
// Nothing here falls back to running unconfined. On a host that cannot confine,
// the error's code is [policy.Code.Unavailable]. To run without a sandbox, ask
// for [policy.BackendNative] yourself.
//
// # What it needs
//
// The helper programs zuno-shell and zuno-guard must be beside the running
// program, or in the policy's HelperDir. They are never looked up on PATH. Linux
// also needs the system's bubblewrap, and /bin/sh. A policy with Secrets needs
// [zuno/pkg/sandbox/secrets.Enable].
//
// This package is the sandbox alone. Config files, gates, redaction and the audit
// log belong to the zuno program.
package sandbox
