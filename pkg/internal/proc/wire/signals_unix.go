//go:build unix

package wire

import (
	"os"
	"syscall"
)

// RelayedSignals are those that Zuno passes on to a foreground command.
func RelayedSignals() []os.Signal {
	return []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGCONT}
}
