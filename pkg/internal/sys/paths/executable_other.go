//go:build !linux

package paths

import (
	"os"
	"path/filepath"
)

func executable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(self)
}
