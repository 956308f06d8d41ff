// Command zuno-guard runs a command, and ends its whole process tree when the
// guard's parent ends.
package main

import "zuno/pkg/cmd/guard"

func main() { guard.Main() }
