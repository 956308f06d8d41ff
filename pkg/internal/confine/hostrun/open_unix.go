//go:build unix

package hostrun

import "syscall"

// onlyDirectory keeps an open from waiting on a FIFO.
const onlyDirectory = syscall.O_DIRECTORY
