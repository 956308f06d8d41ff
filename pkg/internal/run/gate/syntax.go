package gate

import (
	"path"
	"strings"
)

// Syntax is the language of a script.
type Syntax uint8

// The syntaxes.
const (
	Sh Syntax = iota
	Cmd
	PowerShell
)

// SyntaxOf returns the language of the shell with this name or path.
func SyntaxOf(shell string) Syntax {
	switch windowsName(shell) {
	case "cmd":
		return Cmd
	case "powershell", "pwsh":
		return PowerShell
	default:
		return Sh
	}
}

// windowsName is a program's base name, in lower case and without the extension
// that Windows would supply.
func windowsName(program string) string {
	name := strings.TrimRight(strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:]), ". ")
	if extension := path.Ext(name); among(extension, ".exe .com .cmd .bat") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}
