//go:build amd64 || arm64

package child

import "unsafe"

// clone starts a child that calls runAndExit(l) on the stack below top, and returns its
// PID or a negated errno. The child's end sends no signal.
func clone(flags uintptr, top unsafe.Pointer, l *List) (result int)
