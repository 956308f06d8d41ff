package gate

import (
	"slices"
	"strings"

	"zuno/pkg/internal/text/shellparse"
)

// unknown stands for text that only running the command would reveal. It is a
// Unicode noncharacter, so it survives being parsed again as part of a script.
const unknown = "\uFFFF"

func known(text string) bool { return !strings.Contains(text, unknown) }

// A field is an argument after expansion.
type field struct {
	text string
	// pattern is set if the text holds a live glob. The rest of it is escaped.
	pattern string
	// computed means that some of it came from a variable or a substitution, so
	// that even known text is only the likeliest value.
	computed bool
	// raw is a word of cmd with its quotes, as the program gets it.
	raw string
}

func unknownField() field { return field{text: unknown, computed: true} }

// listed is a name that another command printed, where a glob stands for the
// names that it matched there.
func listed(text string) field {
	f := field{text: text, computed: true}
	if strings.ContainsAny(text, "*?[") {
		f.pattern = text
	}
	return f
}

// after returns what follows prefix, as in of=FILE.
func (f field) after(prefix string) (field, bool) {
	text, ok := strings.CutPrefix(f.text, prefix)
	return field{text: text, pattern: strings.TrimPrefix(f.pattern, prefix), computed: f.computed}, ok
}

func texts(fields []field) []string {
	list := make([]string, len(fields))
	for i, f := range fields {
		list[i] = f.text
	}
	return list
}

func joined(fields []field) string { return strings.Join(texts(fields), " ") }

// among reports whether word is in a space-separated list. Constant lists cost
// nothing at start-up, unlike maps.
func among(word, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}

// arguments are those of a command, sorted as getopt would.
type arguments struct {
	options  []option
	operands []field
}

type option struct {
	name  string // "-r" or "--recursive"
	value field
}

// scanAll sorts arguments whose options may come anywhere. valued lists the
// options that take a value.
func scanAll(args []field, valued string) (a arguments) {
	for len(args) > 0 {
		switch text := args[0].text; {
		case text == "--":
			a.operands = append(a.operands, args[1:]...)
			return a
		case isOption(text):
			args = a.take(args, valued)
		default:
			a.operands, args = append(a.operands, args[0]), args[1:]
		}
	}
	return a
}

// scanLeading sorts arguments whose options end at the first operand.
func scanLeading(args []field, valued string) (a arguments) {
	for len(args) > 0 && isOption(args[0].text) {
		if args[0].text == "--" {
			args = args[1:]
			break
		}
		args = a.take(args, valued)
	}
	a.operands = args
	return a
}

func isOption(text string) bool { return len(text) > 1 && text[0] == '-' }

// take reads the options in args[0], and returns the arguments that are left.
func (a *arguments) take(args []field, valued string) []field {
	first, rest := args[0], args[1:]
	add := func(name string, attached bool, prefix string) {
		o := option{name: name}
		if attached {
			o.value, _ = first.after(prefix)
		} else if len(rest) > 0 && among(name, valued) {
			o.value, rest = rest[0], rest[1:]
		}
		a.options = append(a.options, o)
	}
	if first.text[1] == '-' {
		name, _, attached := strings.Cut(first.text, "=")
		add(name, attached, name+"=")
		return rest
	}
	for i := 1; i < len(first.text); i++ {
		name := "-" + first.text[i:i+1]
		takesValue := among(name, valued)
		if add(name, takesValue && i+1 < len(first.text), first.text[:i+1]); takesValue {
			break
		}
	}
	return rest
}

// is reports whether o is one of names, or an abbreviation of a long one.
func (o option) is(names string) bool {
	for name := range strings.SplitSeq(names, " ") {
		if name == o.name || len(o.name) > len("--") && strings.HasPrefix(name, o.name) {
			return true
		}
	}
	return false
}

func (a arguments) has(names string) bool {
	_, ok := a.value(names)
	return ok
}

func (a arguments) value(names string) (field, bool) {
	for _, o := range slices.Backward(a.options) {
		if o.is(names) {
			return o.value, true
		}
	}
	return field{}, false
}

// only reports whether every option is one of names.
func (a arguments) only(names string) bool {
	return !slices.ContainsFunc(a.options, func(o option) bool { return !among(o.name, names) })
}

// operand returns the text of operand i, or "".
func (a arguments) operand(i int) string {
	if i < len(a.operands) {
		return a.operands[i].text
	}
	return ""
}

// hasBraceExpansion reports whether literal words lost braces in becoming fields.
func hasBraceExpansion(words []shellparse.Word, fields []field) bool {
	return !slices.EqualFunc(words, fields, func(word shellparse.Word, f field) bool {
		text, _ := word.Literal()
		return strings.Count(text, "{") == strings.Count(f.text, "{")
	})
}
