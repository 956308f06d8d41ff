package safefile

import "os"

// Unlock opens a directory that a command may have locked to keep its change.
func Unlock(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = Chmod(dir, info.Mode()|0o700) // if this fails, so does what follows
	}
}
