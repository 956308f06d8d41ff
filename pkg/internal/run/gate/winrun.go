package gate

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
)

// speak reads in another syntax until the function that it returns is called.
func (r *reader) speak(syntax Syntax) func() {
	was := r.syntax
	r.syntax = syntax
	return func() { r.syntax = was }
}

// windowsField is a word whose wildcards are live even in quotes, since each
// program expands its own.
func windowsField(text string) field {
	f := field{text: text}
	if strings.ContainsAny(text, "*?") {
		f.pattern = text
	}
	return f
}

func (r *reader) redirectTo(target field, writes bool) {
	r.mention(target)
	if writes && target.text != "" && !among(strings.ToLower(target.text), "nul nul: con") {
		r.sideEffects = true
		r.writes("a redirection", target)
		r.overwritten = append(r.overwritten, r.onHost(r.resolve(target.text)))
	}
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
		if among(name, names) {
			name, _, _ = strings.Cut(names, " ")
			break
		}
	}
	return name
}

// runOnWindows reads what is particular to Windows and its shells. It reports
// false for a program that is the same everywhere.
func (r *reader) runOnWindows(index int, program string, args []field, in input) (out string, done bool) {
	switch program {
	case "cmd":
		r.calls[index].transparent = r.cmd(args, in)
	case "powershell", "pwsh":
		r.calls[index].transparent = r.powerShell(args, in)
	case "forfiles", "runas", "wsl":
		r.suspect("the command that " + program + " runs is not read")
	default:
		if r.harmOnWindows(program, args, in) {
			break
		}
		if r.syntax == Sh {
			return "", false
		}
		return r.windowsBuiltin(program, args, in)
	}
	return unknown, true
}

// windowsBuiltin follows the commands of cmd and PowerShell themselves.
func (r *reader) windowsBuiltin(program string, args []field, in input) (out string, done bool) {
	switch program {
	case "cd", "chdir", "pushd", "set-location", "push-location":
		if to := joined(windowsOperands(args, "")); to != "" && !r.staysOnDrive(program, args, to) { // cd needs no quotes around spaces
			r.chdir(windowsField(to))
		}
	case "popd", "pop-location":
		r.chdir(unknownField())
	case "set":
		if name, value, ok := strings.Cut(joined(windowsOperands(args, "")), "="); ok && name != dirVariable {
			if hasSwitch(args, "a p") {
				value = unknown
			}
			r.export(strings.ToUpper(name), value)
		}
	case "path", "doskey", "set-alias", "new-alias":
		r.suspect(computedName)
	case "call":
		r.nestedIn(Cmd, commandLine(args))
	case "invoke-expression":
		r.nestedIn(PowerShell, cmp.Or(joined(windowsOperands(args, "")), in.text))
	case "start":
		r.start(args)
	case "start-process":
		if operands := processOperands(args); len(operands) > 0 {
			defer r.undo(len(r.trail))
			r.nestedIn(Cmd, commandLine(operands[:1])+" "+joined(operands[1:]))
		}
	case "echo", "write-output":
		return joined(args), true
	case "get-item", "resolve-path", "get-childitem", "join-path":
		return listing(program, args), true
	case "find", "time", "timeout": // not the Unix programs
	default:
		if len(program) != len("C:") || !hasDrive(program) {
			return "", false
		}
		r.chdir(field{text: program})
	}
	return unknown, true
}

// staysOnDrive reports whether this is cmd's cd to another drive, which takes /d to go there.
func (r *reader) staysOnDrive(program string, args []field, to string) bool {
	from, drive := driveOf(r.dir()), driveOf(r.resolve(to))
	return r.syntax == Cmd && among(program, "cd chdir") && !hasSwitch(args, "d") && from != "" && drive != "" && drive != from
}

// processOperands are Start-Process's program and then its arguments.
func processOperands(args []field) (operands []field) {
	for i := 0; i < len(args); i++ {
		switch text := args[i].text; {
		case len(text) > len("-c") && isParameter(text, "-workingdirectory -verb -windowstyle"):
			i++
		case !isParameter(text, "-filepath -argumentlist -args -wait -nonewwindow -passthru"):
			operands = append(operands, args[i])
		}
	}
	return operands
}

// listing is the path, or the glob, that a cmdlet sends down a pipeline.
func listing(program string, args []field) string {
	operands := texts(windowsOperands(args, ""))
	switch {
	case program == "join-path":
		return strings.Join(operands, "/")
	case len(operands) > 1 || hasParameter(args, "-filter -include"):
		return unknown
	case program == "get-childitem":
		return cmp.Or(strings.Join(operands, ""), ".") + "/*"
	}
	return strings.Join(operands, "")
}

// commandLine is the text that a program gets for these arguments.
func commandLine(args []field) string {
	words := texts(args)
	for i, arg := range args {
		if arg.raw != "" {
			words[i] = arg.raw
		} else if strings.ContainsAny(arg.text, " \t") {
			words[i] = `"` + arg.text + `"`
		}
	}
	return strings.Join(words, " ")
}

func (r *reader) nestedIn(syntax Syntax, text string) {
	if r.guessing || !known(text) {
		r.suspect(computedScript)
	}
	if !r.afford(len(text)) {
		r.suspect("it is too involved to follow")
		return
	}
	r.scriptIn(syntax, text)
}

func (r *reader) scriptIn(syntax Syntax, text string) {
	switch syntax {
	case Cmd:
		r.cmdScript(text)
	case PowerShell:
		r.powerShellScript(text)
	case Sh:
		r.script(text, input{})
	}
}

// cmd reads a call of cmd, and reports whether all that it runs was seen.
func (r *reader) cmd(args []field, in input) bool {
	defer r.undo(len(r.trail))
	for i := range args {
		// Switches may be joined to each other, and to the command.
		line := commandLine(args[i : i+1])
		for strings.HasPrefix(line, "/") && len(line) > 1 {
			letter := line[1] | 0x20
			if line = line[1:]; strings.IndexByte("ckr", letter) < 0 {
				line = line[max(0, strings.IndexByte(line, '/')):]
				continue
			}
			line = strings.TrimSpace(line[1:] + " " + commandLine(args[i+1:]))
			if last := strings.LastIndexByte(line, '"'); last > 0 && line[0] == '"' && !isQuotedProgram(line[1:last]) {
				line = line[1:last] + line[last+1:]
			}
			r.nestedIn(Cmd, line)
			return letter == 'c' || !in.fed
		}
	}
	if in.fed {
		r.nestedIn(Cmd, in.text)
	}
	return false
}

// isQuotedProgram reports whether cmd /c keeps the quotes around text.
func isQuotedProgram(text string) bool {
	return hasDrive(text) && !strings.ContainsAny(text, `"&<>()@^|/`) && strings.HasSuffix(strings.ToLower(text), ".exe")
}

// powerShell does for a call of PowerShell what [reader.cmd] does.
func (r *reader) powerShell(args []field, in input) bool {
	defer r.undo(len(r.trail))
	for ; len(args) > 0; args = args[1:] {
		name := strings.ToLower(args[0].text)
		if len(name) > 1 && (name[0] == '-' || name[0] == '/') {
			name = "-" + strings.TrimLeft(name, "-/")
		}
		switch flag := []field{{text: name}}; {
		case name == "-":
			in.fed = true
		case hasParameter(flag, "-file -version -help -?"):
			return false
		case name == "-ec" || hasParameter(flag, "-encodedcommand"):
			r.nestedIn(PowerShell, decodeCommand(joined(args[1:min(2, len(args))])))
			return true
		case hasParameter(flag, "-command") && joined(args[1:min(3, len(args))]) != "-":
			args = args[1:]
			fallthrough
		case !isOption(name):
			words := texts(args)
			for i, arg := range args {
				if arg.raw != "" {
					words[i] = strings.NewReplacer(`\"`, `"`, `"`, "").Replace(arg.raw)
				}
			}
			r.nestedIn(PowerShell, strings.Join(words, " "))
			return true
		case len(args) > 1 && (among(name, "-ep -wd") || hasParameter(flag, "-executionpolicy -windowstyle -workingdirectory -inputformat -outputformat")):
			if args = args[1:]; name == "-wd" || strings.HasPrefix(name, "-wo") {
				r.chdir(args[0])
			}
		}
	}
	if in.fed {
		r.nestedIn(PowerShell, cmp.Or(in.text, unknown))
	}
	return false
}

func decodeCommand(encoded string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	units := make([]uint16, len(data)/2)
	if err != nil {
		return unknown
	}
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// start reads cmd's start, whose first quoted argument is a title.
func (r *reader) start(args []field) {
	defer r.undo(len(r.trail))
	for titled := false; len(args) > 0; args = args[1:] {
		switch {
		case strings.EqualFold(args[0].text, "/d") && len(args) > 1:
			args = args[1:]
			r.chdir(args[0])
		case !titled && strings.HasPrefix(args[0].raw, `"`):
			titled = true
		case !strings.HasPrefix(args[0].text, "/"):
			r.run(slices.Clone(args), input{})
			return
		}
	}
}
