// Command zuno-shell confines one command under the policy in its flags.
// Inside a sandbox, it is also the first process and the probe's self-test.
package main

import "zuno/pkg/cmd/shell"

func main() { shell.Main() }
