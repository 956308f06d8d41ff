// Command zuno runs the shell commands of AI agents, and of anyone else, inside
// an OS sandbox.
package main

import "zuno/pkg/cmd/zuno"

func main() { zuno.Main() }
