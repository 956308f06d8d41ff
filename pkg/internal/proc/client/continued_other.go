//go:build !linux

package client

// continuedDuring cannot tell here.
func continuedDuring(wait func()) bool {
	wait()
	return false
}
