//go:build amd64 || arm64

package mount

// vfork starts a child in this memory and on this stack, which unlike a fork
// costs the same in a program of any size. It returns zero in the child and then,
// once that has exited, its PID or a negated errno. The child's end sends no signal.
func vfork() (result int)
