//go:build unix

package wire

import "golang.org/x/sys/unix"

// ForegroundGroup is the process group that has a terminal.
func ForegroundGroup(terminal int) (int, error) {
	// The kernel writes 32 bits, the low ones on every machine that Zuno builds for.
	return unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
}
