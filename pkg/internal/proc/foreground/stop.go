package foreground

import (
	"os"
	"os/signal"
	"syscall"
)

// StopSignals catches TERM, INT and HUP, but for one that this process was
// started to ignore. It is for a program that runs no foreground command.
func StopSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 2)
	for _, stop := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		if !signal.Ignored(stop) {
			signal.Notify(signals, stop)
		}
	}
	return signals
}
