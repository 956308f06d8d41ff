package runner

import (
	"os/exec"

	"zuno/pkg/internal/sys/winexec"
)

// systemShell is PowerShell if wanted names it, and otherwise cmd.
func systemShell(wanted string) string {
	switch name := winexec.Name(wanted); name {
	case "powershell":
		return winexec.SystemShell(name)
	case "pwsh": // it is installed apart from Windows
		if path, err := exec.LookPath(wanted); err == nil {
			return path
		}
	}
	return winexec.SystemShell("cmd")
}
