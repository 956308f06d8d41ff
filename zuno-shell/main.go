// Command zuno-shell confines one command under the policy in its flags.
// Inside a sandbox, it is also the first process and the probe's self-test.
package main

import (
	"runtime"

	"zuno/pkg/cmd/shell"
)

// PID 1 names itself from the first thread, which on a busy machine main could
// otherwise have left. A nested zuno knows the sandbox by that name.
func init() { runtime.LockOSThread() }

func main() { shell.Main() }
