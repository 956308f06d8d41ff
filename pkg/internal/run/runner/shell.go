package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Shell runs scripts. It is $SHELL if that is an installed shell of a known
// kind, and otherwise /bin/sh, or cmd on Windows.
func Shell() string {
	shell := os.Getenv("SHELL")
	switch strings.TrimSuffix(filepath.Base(shell), ".exe") {
	case "sh", "bash", "dash", "zsh":
		// Zuno may be linked under a shell's name, for a tool that insists on one.
		if path, err := exec.LookPath(shell); err == nil && !isThisProgram(path) {
			return path
		}
	}
	return systemShell(shell)
}

func isThisProgram(path string) bool {
	self, _ := os.Executable() // each failure leaves nothing to be the same as
	selfInfo, _ := os.Stat(self)
	info, _ := os.Stat(path)
	return os.SameFile(selfInfo, info)
}
