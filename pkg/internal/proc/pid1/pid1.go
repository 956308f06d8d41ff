// Package pid1 is the first process of a Linux sandbox. It confirms what the
// launcher mounted, restricts itself, and then supervises commands.
package pid1

import (
	"os"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/text/notice"
)

// Invoked reports whether args ask this program to be a sandbox's PID 1.
func Invoked(args []string) bool { return wire.IsSupervisor(args) }

// Main serves until Zuno hangs up, and exits. If set-up fails, it returns the
// exit code.
func Main(args []string) int {
	socket, err := wire.SupervisorSocket(args)
	if err == nil {
		err = serve(socket)
	}
	if err != nil {
		return notice.Fail(os.Stderr, err)
	}
	return 0
}
