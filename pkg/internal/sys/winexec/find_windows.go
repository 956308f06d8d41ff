package winexec

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// SystemShell is the path of "cmd" or "powershell", and "" for any other name.
// It asks the system, since any user can set PATH, ComSpec and SystemRoot.
func SystemShell(name string) string {
	dir, err := windows.GetSystemDirectory()
	if err != nil {
		dir = `C:\Windows\System32`
	}
	switch name {
	case "cmd":
		return dir + `\cmd.exe`
	case "powershell":
		return dir + `\WindowsPowerShell\v1.0\powershell.exe`
	}
	return ""
}

// HasConsole reports whether this process is attached to a console.
func HasConsole() bool {
	_, err := windows.GetConsoleCP()
	return err == nil
}

// Find returns the file that a command starting in dir means by name, or "".
// A bare name is looked up on the PATH in env, and never in dir.
func Find(name, dir string, env []string) string {
	candidates := []string{absoluteIn(dir, name)}
	if !strings.ContainsAny(name, `\/:`) {
		if shell := SystemShell(Name(name)); shell != "" {
			return shell
		}
		candidates = nil
		for _, entry := range filepath.SplitList(getenv(env, "PATH")) {
			if filepath.IsAbs(entry) {
				candidates = append(candidates, filepath.Join(entry, name))
			}
		}
	}
	extensions := filepath.SplitList(strings.ToLower(cmp.Or(getenv(env, "PATHEXT"), ".com;.exe;.bat;.cmd")))
	if filepath.Ext(name) != "" {
		extensions = append([]string{""}, extensions...)
	}
	for _, candidate := range candidates {
		for _, extension := range extensions {
			if info, err := os.Stat(candidate + extension); err == nil && !info.IsDir() {
				return candidate + extension
			}
		}
	}
	return ""
}

func absoluteIn(dir, path string) string {
	switch {
	case filepath.VolumeName(path) != "":
		return filepath.Clean(path)
	case path != "" && os.IsPathSeparator(path[0]):
		return filepath.Join(filepath.VolumeName(dir), path)
	}
	return filepath.Join(dir, path)
}

func getenv(env []string, name string) (value string) {
	for _, entry := range env {
		if key, text, _ := strings.Cut(entry, "="); strings.EqualFold(key, name) {
			value = text
		}
	}
	return value
}
