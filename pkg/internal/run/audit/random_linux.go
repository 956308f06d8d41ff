package audit

import "golang.org/x/sys/unix"

// fillRandom keeps crypto/rand's initialisation out of every start. The kernel
// never cuts a request of up to 256 bytes short.
func fillRandom(key []byte) error {
	_, err := unix.Getrandom(key, 0)
	return err
}
