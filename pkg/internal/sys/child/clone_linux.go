//go:build amd64 || arm64

package child

import "unsafe"

// Supported says whether a list can run on this architecture.
const Supported = true

// clone starts a child that calls run(l) on the stack below top, and returns its PID or a
// negated errno. A call by name would go through a wrapper
// of the compiler's, which in a race build writes to the parent's state.
func clone(flags uintptr, top unsafe.Pointer, l *List, run func(*List)) (result int)
