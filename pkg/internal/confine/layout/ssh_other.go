//go:build !linux

package layout

// fitSSH does nothing where no file can be replaced.
func (*builder) fitSSH() {}
