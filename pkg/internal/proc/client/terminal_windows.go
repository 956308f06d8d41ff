package client

import "zuno/pkg/internal/sys/winexec"

// HasTerminal reports whether this process has a console.
func HasTerminal() bool { return winexec.HasConsole() }
