package attach

import (
	"os"

	"golang.org/x/sys/unix"
)

// takesLines reports whether a terminal is out of raw mode.
func takesLines(terminal *os.File) bool {
	modes, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
	return err == nil && modes.Lflag&unix.ICANON != 0
}
