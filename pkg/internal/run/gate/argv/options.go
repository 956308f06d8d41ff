package argv

import (
	"slices"
	"strings"
)

// Arguments are those of a command, sorted as getopt would.
type Arguments struct {
	Options  []Option
	Operands []Field
}

// Option is one option, with its value if it takes one.
type Option struct {
	Name  string // "-r" or "--recursive"
	Value Field
}

// Scan sorts arguments whose options may come anywhere. valued lists the
// options that take a value.
func Scan(args []Field, valued string) (a Arguments) {
	for len(args) > 0 {
		switch text := args[0].Text; {
		case text == "--":
			a.Operands = append(a.Operands, args[1:]...)
			return a
		case IsOption(text):
			args = a.take(args, valued)
		default:
			a.Operands, args = append(a.Operands, args[0]), args[1:]
		}
	}
	return a
}

// ScanLeading sorts arguments whose options end at the first operand.
func ScanLeading(args []Field, valued string) (a Arguments) {
	for len(args) > 0 && IsOption(args[0].Text) {
		if args[0].Text == "--" {
			args = args[1:]
			break
		}
		args = a.take(args, valued)
	}
	a.Operands = args
	return a
}

// IsOption reports whether text starts with a dash and is more than that.
func IsOption(text string) bool { return len(text) > 1 && text[0] == '-' }

// take reads the options in args[0], and returns the arguments that are left.
func (a *Arguments) take(args []Field, valued string) []Field {
	first, rest := args[0], args[1:]
	add := func(name string, attached bool, prefix string) {
		o := Option{Name: name}
		if attached {
			o.Value, _ = first.After(prefix)
		} else if len(rest) > 0 && OneOf(name, valued) {
			o.Value, rest = rest[0], rest[1:]
		}
		a.Options = append(a.Options, o)
	}
	if first.Text[1] == '-' {
		name, _, attached := strings.Cut(first.Text, "=")
		add(name, attached, name+"=")
		return rest
	}
	for i := 1; i < len(first.Text); i++ {
		name := "-" + first.Text[i:i+1]
		takesValue := OneOf(name, valued)
		if add(name, takesValue && i+1 < len(first.Text), first.Text[:i+1]); takesValue {
			break
		}
	}
	return rest
}

// is reports whether o is one of names, or an abbreviation of a long one.
func (o Option) is(names string) bool {
	for name := range strings.SplitSeq(names, " ") {
		if name == o.Name || len(o.Name) > len("--") && strings.HasPrefix(name, o.Name) {
			return true
		}
	}
	return false
}

// Has reports whether one of the space-separated options was given.
func (a Arguments) Has(names string) bool {
	_, ok := a.Value(names)
	return ok
}

// Value returns the value of the last of these options that was given.
func (a Arguments) Value(names string) (Field, bool) {
	for _, o := range slices.Backward(a.Options) {
		if o.is(names) {
			return o.Value, true
		}
	}
	return Field{}, false
}

// Only reports whether every option is one of names.
func (a Arguments) Only(names string) bool {
	return !slices.ContainsFunc(a.Options, func(o Option) bool { return !OneOf(o.Name, names) })
}

// Operand returns the text of operand i, or "".
func (a Arguments) Operand(i int) string {
	if i < len(a.Operands) {
		return a.Operands[i].Text
	}
	return ""
}
