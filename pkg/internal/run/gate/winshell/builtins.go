package winshell

import (
	"cmp"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// builtin follows the commands of cmd and PowerShell themselves.
func (r *Reader) builtin(program string, args []argv.Field, in trace.Input) (out string, done bool) {
	switch program {
	case "cd", "chdir", "pushd", "set-location", "push-location":
		if to := argv.Joined(operandsOf(args, "")); to != "" && !r.staysOnDrive(program, args, to) { // cd needs no quotes around spaces
			r.Chdir(Arg(to))
		}
	case "popd", "pop-location":
		r.Chdir(argv.UnknownField())
	case "set":
		if name, value, ok := strings.Cut(argv.Joined(operandsOf(args, "")), "="); ok && name != trace.DirVariable {
			if hasSwitch(args, "a p") {
				value = argv.Unknown
			}
			r.Export(strings.ToUpper(name), value)
		}
	case "path", "doskey", "set-alias", "new-alias":
		r.MarkIncomplete(trace.ComputedName)
	case "call":
		r.nested(trace.Cmd, commandLine(args))
	case "invoke-expression":
		r.nested(trace.PowerShell, cmp.Or(argv.Joined(operandsOf(args, "")), in.Text))
	case "start":
		r.start(args)
	case "start-process":
		if operands := processOperands(args); len(operands) > 0 {
			defer r.Undo(r.Mark())
			r.nested(trace.Cmd, commandLine(operands[:1])+" "+argv.Joined(operands[1:]))
		}
	case "echo", "write-output":
		return argv.Joined(args), true
	case "get-item", "resolve-path", "get-childitem", "join-path":
		return listing(program, args), true
	case "find", "time", "timeout": // not the Unix programs
	default:
		if len(program) != len("C:") || !HasDrive(program) {
			return "", false
		}
		r.Chdir(argv.Field{Text: program})
	}
	return argv.Unknown, true
}

// staysOnDrive reports whether this is cmd's cd to another drive, which takes /d to go there.
func (r *Reader) staysOnDrive(program string, args []argv.Field, to string) bool {
	from, drive := driveOf(r.Dir()), driveOf(r.Abs(to))
	return r.Syntax == trace.Cmd && argv.OneOf(program, "cd chdir") && !hasSwitch(args, "d") && from != "" && drive != "" && drive != from
}

// processOperands are Start-Process's program and then its arguments.
func processOperands(args []argv.Field) (operands []argv.Field) {
	for i := 0; i < len(args); i++ {
		switch text := args[i].Text; {
		case len(text) > len("-c") && isParameter(text, "-workingdirectory -verb -windowstyle"):
			i++
		case !isParameter(text, "-filepath -argumentlist -args -wait -nonewwindow -passthru"):
			operands = append(operands, args[i])
		}
	}
	return operands
}

// listing is the path, or the glob, that a cmdlet sends down a pipeline.
func listing(program string, args []argv.Field) string {
	operands := argv.Texts(operandsOf(args, ""))
	switch {
	case program == "join-path":
		return strings.Join(operands, "/")
	case len(operands) > 1 || hasParameter(args, "-filter -include"):
		return argv.Unknown
	case program == "get-childitem":
		return cmp.Or(strings.Join(operands, ""), ".") + "/*"
	}
	return strings.Join(operands, "")
}
