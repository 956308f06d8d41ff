//go:build !linux

package zuno

import (
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

func noNamedSandboxes() (int, error) {
	return 0, policy.Errorf(policy.UnsupportedPlatform, "named sandboxes need Linux").
		Hint("use `zuno run` with no --in or ZUNO_IN; `zuno mcp` and `zuno serve` keep a sandbox between commands")
}

func startNamed(flags.Syntax, flags.Line) (int, error)    { return noNamedSandboxes() }
func listNamed(flags.Syntax, flags.Line) (int, error)     { return noNamedSandboxes() }
func stopNamed(flags.Syntax, flags.Line) (int, error)     { return noNamedSandboxes() }
func runIn(string, flags.Syntax, flags.Line) (int, error) { return noNamedSandboxes() }
