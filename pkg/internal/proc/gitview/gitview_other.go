//go:build !linux

package gitview

// Main does nothing: only Linux can mount a program in Git's place.
func Main() {}
