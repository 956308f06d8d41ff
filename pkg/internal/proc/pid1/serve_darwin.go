package pid1

import "zuno/pkg/internal/proc/supervisor"

// serve becomes the command: on macOS the supervisor stays outside the sandbox.
func serve(socket int) error { return supervisor.Become(socket) }
