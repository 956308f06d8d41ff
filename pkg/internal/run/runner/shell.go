package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Shell runs scripts. It is $SHELL if that is an installed shell of a known
// kind, and otherwise /bin/sh, or cmd on Windows. Where Zuno itself is $SHELL,
// it is the shell that Zuno stands in for.
func Shell() string {
	shell := os.Getenv("SHELL")
	switch name := strings.TrimSuffix(filepath.Base(shell), ".exe"); name {
	case "sh", "bash", "dash", "zsh":
		// Zuno may be linked under a shell's name, for a tool that insists on one.
		if path, err := exec.LookPath(shell); err == nil && isThisProgram(path) {
			return realShell(name)
		} else if err == nil {
			return path
		}
	default:
		if name == "zuno" || shell != "" && isThisProgram(shell) {
			return realShell("bash") // which is what callers write their scripts for
		}
	}
	return systemShell(shell)
}

// realShell looks in the system's directories, since PATH may lead back to Zuno, or into the workspace.
func realShell(name string) string {
	for _, dir := range [...]string{"/bin/", "/usr/bin/", "/usr/local/bin/", "/run/current-system/sw/bin/"} {
		if path, err := exec.LookPath(dir + name); err == nil && !isThisProgram(path) {
			return path
		}
	}
	return systemShell("")
}

func isThisProgram(path string) bool {
	self, _ := os.Executable() // each failure leaves nothing to be the same as
	selfInfo, _ := os.Stat(self)
	info, _ := os.Stat(path)
	return os.SameFile(selfInfo, info)
}
