//go:build unix

package trust

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"
)

// Describe examines a program, whose path must have no link in it.
func Describe(path string) (*Launcher, error) {
	file, stat, err := describeFile(path)
	if err != nil {
		return nil, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Mode&0o111 == 0 {
		return nil, errors.New("it is not a program")
	}
	launcher := &Launcher{
		LauncherFile: file, Device: uint64(stat.Dev), Inode: stat.Ino, //nolint:unconvert,nolintlint // narrower on some machines
		SpecialPermissions: stat.Mode&(unix.S_ISUID|unix.S_ISGID) != 0,
		FileCapabilities:   hasCapabilities(path),
	}
	for path != "/" {
		path = filepath.Dir(path)
		ancestor, _, err := describeFile(path)
		if err != nil {
			return nil, err
		}
		launcher.Ancestors = append(launcher.Ancestors, ancestor)
	}
	return launcher, nil
}

func describeFile(path string) (LauncherFile, unix.Stat_t, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return LauncherFile{
		Path: path, UID: stat.Uid, GID: stat.Gid, Mode: fmt.Sprintf("%04o", stat.Mode&0o7777),
		RootOwned: stat.Uid == 0, GroupOrWorldWritable: stat.Mode&0o022 != 0,
	}, stat, err
}

func hasCapabilities(path string) bool {
	if runtime.GOOS != "linux" {
		return false
	}
	_, err := unix.Getxattr(path, "security.capability", nil)
	return !errors.Is(err, unix.ENODATA) && !errors.Is(err, unix.ENOTSUP)
}
