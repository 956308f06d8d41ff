package harness

import "slices"

// Policy is what a test asks of the sandbox. Empty fields keep Zuno's defaults, and paths may name
// the world's variables.
type Policy struct {
	Mode, Network, Credentials string
	Workspace                  string
	Write, Protect, Hide       []string
	Read                       []string
	PassEnv                    []string
}

// Flags returns the policy as flags of zuno run and zuno-shell.
func (p Policy) Flags(w *World) []string {
	var flags []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				flags = append(flags, flag, w.Expand(value))
			}
		}
	}
	add("--sandbox", p.Mode)
	add("--network", p.Network)
	add("--credentials", p.Credentials)
	add("--workspace", p.Workspace)
	add("--write", p.Write...)
	add("--read", p.Read...)
	add("--protect", p.Protect...)
	add("--hide", p.Hide...)
	add("--pass-env", p.PassEnv...)
	return flags
}

// Surface is one way to have Zuno run a command.
type Surface interface {
	// Start begins a shell script under a policy, and returns a function that waits for its end.
	Start(w *World, policy Policy, script string) (wait func() Result)
	// Capabilities says which of the kernel-dependent boundaries hold for such a script.
	Capabilities(w *World) Capabilities
}

// CommandLine is the surface of a program that takes policy flags, then "--" and a command.
type CommandLine struct {
	Wrapper []string // a command that starts the program, if any
	Program []string
}

// ZunoRun is the surface of zuno run.
func ZunoRun() CommandLine { return CommandLine{Program: []string{"zuno", "run"}} }

// ZunoShell is the surface of zuno-shell.
func ZunoShell() CommandLine { return CommandLine{Program: []string{"zuno-shell"}} }

// Start implements [Surface].
func (c CommandLine) Start(w *World, policy Policy, script string) func() Result {
	w.T.Helper()
	argv := slices.Concat(c.Wrapper, c.Program, policy.Flags(w), []string{"--", "sh", "-c", script})
	return w.Start(w.Command(argv...)).Wait
}

// Capabilities implements [Surface].
func (c CommandLine) Capabilities(w *World) Capabilities {
	w.T.Helper()
	return Decode[Report](w.Run(slices.Concat(c.Wrapper, []string{"zuno", "debug", "sandbox"})...)).Capabilities
}
