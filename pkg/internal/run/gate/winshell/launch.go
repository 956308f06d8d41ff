package winshell

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// cmd reads a call of cmd, and reports whether all that it runs was seen.
func (r *Reader) cmd(args []argv.Field, in trace.Input) bool {
	defer r.Undo(r.Mark())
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
			r.nested(trace.Cmd, line)
			return letter == 'c' || !in.Fed
		}
	}
	if in.Fed {
		r.nested(trace.Cmd, in.Text)
	}
	return false
}

// isQuotedProgram reports whether cmd /c keeps the quotes around text.
func isQuotedProgram(text string) bool {
	return HasDrive(text) && !strings.ContainsAny(text, `"&<>()@^|/`) && strings.HasSuffix(strings.ToLower(text), ".exe")
}

// powerShell does for a call of PowerShell what [Reader.cmd] does.
func (r *Reader) powerShell(args []argv.Field, in trace.Input) bool {
	defer r.Undo(r.Mark())
	for ; len(args) > 0; args = args[1:] {
		name := strings.ToLower(args[0].Text)
		if len(name) > 1 && (name[0] == '-' || name[0] == '/') {
			name = "-" + strings.TrimLeft(name, "-/")
		}
		switch flag := []argv.Field{{Text: name}}; {
		case name == "-":
			in.Fed = true
		case hasParameter(flag, "-file -version -help -?"):
			return false
		case name == "-ec" || hasParameter(flag, "-encodedcommand"):
			r.nested(trace.PowerShell, decodeCommand(argv.Joined(args[1:min(2, len(args))])))
			return true
		case hasParameter(flag, "-command") && argv.Joined(args[1:min(3, len(args))]) != "-":
			args = args[1:]
			fallthrough
		case !argv.IsOption(name):
			words := argv.Texts(args)
			for i, arg := range args {
				if arg.Raw != "" {
					words[i] = strings.NewReplacer(`\"`, `"`, `"`, "").Replace(arg.Raw)
				}
			}
			r.nested(trace.PowerShell, strings.Join(words, " "))
			return true
		case len(args) > 1 && (argv.OneOf(name, "-ep -wd") || hasParameter(flag, "-executionpolicy -windowstyle -workingdirectory -inputformat -outputformat")):
			if args = args[1:]; name == "-wd" || strings.HasPrefix(name, "-wo") {
				r.Chdir(args[0])
			}
		}
	}
	if in.Fed {
		r.nested(trace.PowerShell, cmp.Or(in.Text, argv.Unknown))
	}
	return false
}

func decodeCommand(encoded string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	units := make([]uint16, len(data)/2)
	if err != nil {
		return argv.Unknown
	}
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// start reads cmd's start, whose first quoted argument is a title.
func (r *Reader) start(args []argv.Field) {
	defer r.Undo(r.Mark())
	for titled := false; len(args) > 0; args = args[1:] {
		switch {
		case strings.EqualFold(args[0].Text, "/d") && len(args) > 1:
			args = args[1:]
			r.Chdir(args[0])
		case !titled && strings.HasPrefix(args[0].Raw, `"`):
			titled = true
		case !strings.HasPrefix(args[0].Text, "/"):
			r.Run(slices.Clone(args), trace.Input{})
			return
		}
	}
}

// commandLine is the text that a program gets for these arguments.
func commandLine(args []argv.Field) string {
	words := argv.Texts(args)
	for i, arg := range args {
		if arg.Raw != "" {
			words[i] = arg.Raw
		} else if strings.ContainsAny(arg.Text, " \t") {
			words[i] = `"` + arg.Text + `"`
		}
	}
	return strings.Join(words, " ")
}
