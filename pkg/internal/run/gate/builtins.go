package gate

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// builtin follows the commands that change the shell's own state.
func (r *reader) builtin(name string, args []argv.Field, in trace.Input) {
	switch name {
	case "cd", "pushd", "chdir":
		switch a := argv.ScanLeading(args, ""); {
		case len(a.Operands) == 0:
			r.Chdir(argv.Field{Text: r.Value("HOME")})
		case a.Operand(0) == "-":
			r.Chdir(argv.Field{Text: r.Value("OLDPWD")})
		default:
			r.Chdir(a.Operands[0])
		}
	case "popd":
		r.Chdir(argv.UnknownField())
	case "eval":
		r.nested(strings.TrimPrefix(argv.Joined(args), "-- "), in)
	case ".", "source":
		r.source(argv.ScanLeading(args, "").Operand(0), in)
		r.Opaque = true
	case "trap":
		if a := argv.ScanLeading(args, ""); len(a.Operands) > 1 {
			r.Deferred(func() { r.nested(a.Operand(0), trace.Input{}) })
		}
	case "alias":
		for _, arg := range args {
			if _, text, ok := strings.Cut(arg.Text, "="); ok {
				r.Shadowed = true
				r.Deferred(func() { r.nested(text+` "$@"`, trace.Input{}) })
			}
		}
	case "hash", "enable":
		if argv.ScanLeading(args, "").Has("-p -f") {
			r.MarkIncomplete(trace.ComputedName)
		}
	case "return", "exit":
		r.exits++
	default:
		r.setVariables(name, args, in)
	}
}

// setVariables follows the builtins that assign.
func (r *reader) setVariables(name string, args []argv.Field, in trace.Input) {
	switch name {
	case "export", "local", "declare", "typeset", "readonly":
		for _, arg := range argv.ScanLeading(args, "").Operands {
			if variable, value, ok := strings.Cut(arg.Text, "="); ok {
				r.Export(variable, value)
			}
		}
	case "unset":
		for _, arg := range argv.ScanLeading(args, "").Operands {
			r.Assign(arg.Text)
		}
	case "read", "mapfile", "readarray", "getopts", "let":
		a := argv.ScanLeading(args, "-d -n -N -p -t -u -i")
		value := argv.Unknown
		if line, _, _ := strings.Cut(in.Text, "\n"); in.Fed && name == "read" && len(a.Operands) == 1 {
			value = asValues([]argv.Field{argv.Printed(line)})[0]
		}
		for _, arg := range a.Operands {
			variable, _, _ := strings.Cut(arg.Text, "=")
			r.Assign(variable, value)
		}
	case "printf":
		if variable, ok := argv.ScanLeading(args, "-v").Value("-v"); ok {
			r.Assign(variable.Text, argv.Unknown)
		}
	case "set":
		a := argv.ScanLeading(args, "-o")
		if name, _ := a.Value("-o"); a.Has("-u") || name.Text == "nounset" {
			r.Opaque = true // an unset variable ends the script
		}
		if len(a.Operands) > 0 && !strings.HasPrefix(a.Operand(0), "+") {
			r.Set(trace.ArgsVariable, asValues(a.Operands)...)
		}
	case "shift":
		if old := r.Get(trace.ArgsVariable); len(args) == 0 && len(old) > 1 {
			r.Set(trace.ArgsVariable, old[1:]...)
		} else {
			r.Set(trace.ArgsVariable, argv.Unknown)
		}
	}
}
