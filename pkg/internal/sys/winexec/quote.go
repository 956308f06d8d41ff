// Package winexec starts Windows programs. Windows passes a program one string,
// which each program splits by rules of its own, so the quoting here is by
// target. It is made of pure functions, which are tested on every platform.
package winexec

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"

	"zuno/pkg/policy"
)

// The longest command lines, in UTF-16 units.
const (
	maxLine    = 32766
	maxCmdLine = 8191
)

// Name is a program's file name in lower case, without ".exe".
func Name(path string) string {
	return strings.TrimSuffix(strings.ToLower(path[strings.LastIndexAny(path, `\/:`)+1:]), ".exe")
}

// CommandLine returns what to give CreateProcess so that the file at path gets
// args. A batch file is run by cmd, which is the path of the system's cmd.exe.
func CommandLine(path string, args []string, cmd string) (program, line string, err error) {
	// Windows ignores dots and spaces at the end of a name.
	name, limit := Name(strings.TrimRight(path, ". ")), maxCmdLine
	switch {
	case strings.HasSuffix(name, ".bat") || strings.HasSuffix(name, ".cmd"):
		line, err = batchScript(path, args)
		path, line = cmd, `"`+cmd+`" /d /e:on /v:off /s /c "`+line+`"`
	case name == "cmd":
		line, err = cmdLine(path, args)
	default:
		line, limit = join(path, args), maxLine
	}
	if err == nil && len(utf16.Encode([]rune(line))) > limit {
		err = policy.Errorf(policy.InvalidCommand, "the command line is longer than the %d characters that %s takes", limit, path).
			Hint("pass long text in a file or on stdin")
	}
	return path, line, err
}

// join quotes for the C runtime. A program's own name has no escapes, and needs
// none: a file name cannot hold a quote.
func join(path string, args []string) string {
	words := []string{`"` + path + `"`}
	for _, arg := range args {
		if arg == "" || strings.ContainsAny(arg, " \t\r\n\v\"") {
			arg = quote(arg)
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

// quote doubles backslashes only where a quote follows them.
func quote(arg string) string {
	quoted, slashes := []byte{'"'}, 0
	for _, char := range []byte(arg) {
		if char == '"' {
			quoted = append(quoted, strings.Repeat(`\`, slashes+1)...)
		}
		if slashes++; char != '\\' {
			slashes = 0
		}
		quoted = append(quoted, char)
	}
	return string(quoted) + strings.Repeat(`\`, slashes) + `"`
}

// cmdLine passes a lone argument after /c as a script. cmd knows no backslash
// escapes: it drops the outer quotes, and reads the rest as it stands.
func cmdLine(path string, args []string) (string, error) {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsAny(arg, "\r\n") }) {
		return "", policy.Errorf(policy.InvalidCommand, "cmd would drop all but the first line of this script").
			Hint("join the lines with & or &&, or put them in a .cmd file")
	}
	at := slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, "/c") || strings.EqualFold(arg, "/k") })
	if at < 0 || at != len(args)-2 {
		return join(path, args), nil
	}
	return join(path, args[:at+1]) + ` "` + args[at+1] + `"`, nil
}

// batchScript quotes for cmd, which reads a batch file's arguments again each
// time that the file uses one. What quotes cannot keep as text is refused.
func batchScript(path string, args []string) (string, error) {
	words := append([]string{path}, args...)
	for i, word := range words {
		if strings.ContainsAny(word, "\"%!\r\n") {
			return "", policy.Errorf(policy.InvalidCommand, "%q cannot be passed to a batch file, where cmd would take part of it for syntax", word).
				Hint(`leave out ", %%, ! and line breaks, or run the program that the batch file starts`)
		}
		if i == 0 || word == "" || strings.ContainsFunc(word, isSpecialToCmd) {
			words[i] = quote(word)
		}
	}
	return strings.Join(words, " "), nil
}

func isSpecialToCmd(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(`-_./\:+@`, r)
}

// CmdArgs makes cmd run a script, with no AutoRun commands before it.
func CmdArgs(script string) []string { return []string{"/d", "/s", "/c", script} }

// powerShellExit passes on a failed program's code, which PowerShell turns into 1.
const powerShellExit = "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"

// PowerShellArgs makes PowerShell run a script. Encoded, it needs no quoting.
func PowerShellArgs(script string) []string {
	var text []byte
	for _, unit := range utf16.Encode([]rune(script + powerShellExit)) {
		text = binary.LittleEndian.AppendUint16(text, unit)
	}
	return []string{"-NoLogo", "-NoProfile", "-OutputFormat", "Text", "-EncodedCommand", base64.StdEncoding.EncodeToString(text)}
}
