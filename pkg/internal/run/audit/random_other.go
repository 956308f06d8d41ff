//go:build !linux

package audit

import "crypto/rand"

func fillRandom(key []byte) error {
	_, err := rand.Read(key)
	return err
}
