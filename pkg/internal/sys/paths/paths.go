// Package paths finds the directories that Zuno cares about: home, the
// workspace, and its own programs, config and state.
package paths

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"zuno/pkg/policy"
)

// Home is the user's home directory, or "" if there is none.
func Home() string {
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		return filepath.Clean(home)
	}
	return AccountHome()
}

// XDG is the directory in variable if that is absolute, else underHome in the
// home directory, else "".
func XDG(variable, underHome string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return joinIfSet(Home(), underHome)
}

// ConfigDir holds the global config file. It is "" if there is no home.
func ConfigDir() string { return joinIfSet(baseDir("XDG_CONFIG_HOME", ".config", "APPDATA"), "zuno") }

// StateDir holds what Zuno records. It is "" if there is no home.
func StateDir() string {
	if dir := os.Getenv("ZUNO_STATE_DIR"); dir != "" {
		if abs, err := filepath.Abs(dir); err == nil {
			return abs
		}
	}
	return joinIfSet(baseDir("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA"), "zuno")
}

// baseDir is [XDG], except that on Windows the directory in another variable
// comes before the home directory.
func baseDir(variable, underHome, onWindows string) string {
	if runtime.GOOS == "windows" && !filepath.IsAbs(os.Getenv(variable)) {
		variable = onWindows
	}
	return XDG(variable, underHome)
}

func joinIfSet(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// ProgramDir is the directory of the running program, with links resolved.
func ProgramDir() (string, error) {
	self, err := executable()
	if err != nil {
		return "", policy.Errorf(policy.HelperFailed, "cannot find this program's own file: %v", err).
			Hint("on Linux, mount /proc")
	}
	return filepath.Dir(self), nil
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(Fold(path), Fold(dir))
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// OfDescriptor is the link to an open file, on Linux.
func OfDescriptor(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
