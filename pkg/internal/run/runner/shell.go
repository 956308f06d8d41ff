package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/sys/winexec"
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

// ScriptArgs is the argv that runs a script in [Shell].
func ScriptArgs(script string) []string {
	switch shell := Shell(); gate.SyntaxOf(shell) {
	case gate.Cmd:
		return append([]string{shell}, winexec.CmdArgs(script)...)
	case gate.PowerShell:
		return append([]string{shell}, winexec.PowerShellArgs(script)...)
	default:
		return []string{shell, "-c", "--", script}
	}
}

func isThisProgram(path string) bool {
	self, _ := os.Executable() // each failure leaves nothing to be the same as
	selfInfo, _ := os.Stat(self)
	info, _ := os.Stat(path)
	return os.SameFile(selfInfo, info)
}
