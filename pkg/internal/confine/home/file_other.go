//go:build !linux && !darwin

package home

import (
	"errors"
	"os"
)

// There is no sandbox here, and so no cache.

func lockFile(string, lockKind) (*os.File, error)  { return nil, errors.ErrUnsupported }
func isFull(*os.File) bool                         { return false }
func openRegular(string) (*os.File, string, error) { return nil, "", errors.ErrUnsupported }
func usage(os.FileInfo) (int64, uint64, bool)      { return 0, 0, false }
