// Command zuno-probe reports, in JSON, whether this host can confine commands.
package main

import "zuno/pkg/cmd/probe"

func main() { probe.Main() }
