package gate

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// declarers are the builtins whose operands are assignments.
const declarers = "export local declare typeset readonly"

// setVariables follows the builtins that assign.
func (r *reader) setVariables(name string, args []argv.Field, in trace.Input) {
	if argv.OneOf(name, declarers) {
		r.declare(name, argv.ScanLeading(args, ""))
		return
	}
	switch name {
	case "unset":
		for _, arg := range argv.ScanLeading(args, "").Operands {
			r.Assign(arg.Text)
		}
	case "read":
		r.readLine(argv.ScanLeading(args, "-a -d -n -N -p -t -u -i"), in)
	case "mapfile", "readarray":
		r.readLines(argv.ScanLeading(args, "-d -n -O -s -u -C -c"), in)
	case "getopts":
		if len(args) > 1 {
			r.assignNamed(args[1].Text, argv.Unknown)
		}
	case "let":
		r.calculate(argv.Joined(args))
	case "printf", "print":
		a, value := argv.ScanLeading(args, "-v"), argv.Unknown
		if variable, ok := a.Value("-v"); ok {
			if name == "printf" {
				value = r.printed(name, a.Operands, in)
			}
			r.assignNamed(variable.Text, value)
		}
	case "wait":
		if variable, ok := argv.ScanLeading(args, "-p").Value("-p"); ok {
			r.assignNamed(variable.Text, argv.Unknown)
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

// assignNamed assigns to a name that is a command's argument, and so may be
// computed, or be a part of a variable, as in a[1] or the a+ of a+=x.
func (r *reader) assignNamed(name string, value ...string) {
	if end := strings.IndexAny(name, "[+"); end >= 0 {
		name, value = name[:end], []string{argv.Unknown}
	}
	if r.Assign(name, value...); !argv.Known(name) {
		r.MaySetAny()
	}
}

func (r *reader) declare(builtin string, a argv.Arguments) {
	for _, arg := range a.Operands {
		name, value, assigns := strings.Cut(arg.Text, "=")
		switch {
		case assigns && a.Has("-n") && builtin != "export": // a second name for a variable
			r.assignNamed(value, argv.Unknown)
			r.assignNamed(name, argv.Unknown)
		case assigns:
			r.Export(name, value)
			r.assignNamed(name, value)
		case !argv.Known(name):
			r.MaySetAny()
		}
	}
}

func (r *reader) readLine(a argv.Arguments, in trace.Input) {
	value := argv.Unknown
	if line, _, _ := strings.Cut(in.Text, "\n"); in.Fed && len(a.Operands) == 1 && !a.Has("-u") {
		value = asValues([]argv.Field{argv.Printed(line)})[0]
	}
	for _, arg := range a.Operands {
		r.assignNamed(arg.Text, value)
	}
	if array, ok := a.Value("-a"); ok {
		r.assignNamed(array.Text, r.inputItems(in, a.Only("-a -r"), strings.Fields)...)
	}
}

func (r *reader) readLines(a argv.Arguments, in trace.Input) {
	if callback, ok := a.Value("-C"); ok {
		r.Deferred(func() { r.nested(callback.Text+` "$@"`, trace.Input{}) })
	}
	if len(a.Operands) > 0 {
		lines := func(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }
		r.assignNamed(a.Operand(0), r.inputItems(in, a.Only("-t"), lines)...)
	}
}

// inputItems is an array made from the input, as far as that is known.
func (r *reader) inputItems(in trace.Input, plainly bool, split func(string) []string) []string {
	if !plainly || !in.Fed || !r.Spend(len(in.Text)) {
		return []string{argv.Unknown}
	}
	var items []argv.Field
	for _, item := range split(in.Text) {
		items = append(items, argv.Printed(item))
	}
	return asValues(items)
}

// calculate follows the assignments of an arithmetic expression: n = 1, n += 1, n++ and ++n.
func (r *reader) calculate(expression string) {
	isName := func(c rune) bool {
		return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
	}
	for rest := expression; ; {
		start := strings.IndexFunc(rest, isName)
		if start < 0 {
			return
		}
		before, after := strings.TrimSpace(rest[:start]), strings.TrimLeftFunc(rest[start:], isName)
		name := rest[start : len(rest)-len(after)]
		if rest = after; (name[0] < '0' || name[0] > '9') && (strings.HasSuffix(before, "++") || strings.HasSuffix(before, "--") || startsAssignment(after)) {
			r.Assign(name, argv.Unknown)
		}
	}
}

// startsAssignment takes any subscript for one, to spare a search for its end.
func startsAssignment(text string) bool {
	text = strings.TrimLeft(text, " \t\n")
	for operator := range strings.SplitSeq("= += -= *= /= %= &= |= ^= <<= >>= ++ -- [", " ") {
		if strings.HasPrefix(text, operator) {
			return !strings.HasPrefix(text, "==")
		}
	}
	return false
}
