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
		r.MaySetAny()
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
