package winshell

import (
	"path"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// SyntaxOf returns the language of the shell with this name or path.
func SyntaxOf(shell string) trace.Syntax {
	switch BaseName(shell) {
	case "cmd":
		return trace.Cmd
	case "powershell", "pwsh":
		return trace.PowerShell
	default:
		return trace.Sh
	}
}

// BaseName is a program's base name, in lower case and without the extension
// that Windows would supply.
func BaseName(program string) string {
	name := strings.TrimRight(strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:]), ". ")
	if extension := path.Ext(name); argv.OneOf(extension, ".exe .com .cmd .bat") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// ProgramName is [BaseName], with PowerShell's aliases replaced by their cmdlets.
func ProgramName(name string, syntax trace.Syntax) string {
	if syntax == trace.PowerShell && !strings.Contains(name, ".") {
		return cmdlet(BaseName(name))
	}
	return BaseName(name)
}

// cmdlet returns what a name stands for in PowerShell, in lower case.
func cmdlet(name string) string {
	for _, names := range [...]string{
		"remove-item ri rm rd rmdir del erase", "move-item mi mv move", "copy-item cpi cp copy", "rename-item rni ren",
		"get-childitem gci ls dir", "get-content gc cat type", "get-item gi", "write-output write echo",
		"set-location sl cd chdir", "push-location pushd", "pop-location popd", "set-alias sal", "new-alias nal",
		"start-process saps start", "invoke-expression iex", "invoke-webrequest iwr", "invoke-restmethod irm",
		"where-object where ?", "select-object select", "sort-object sort", "select-string sls", "measure-object measure",
	} {
		if argv.OneOf(name, names) {
			name, _, _ = strings.Cut(names, " ")
			break
		}
	}
	return name
}
