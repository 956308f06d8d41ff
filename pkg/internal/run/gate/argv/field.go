// Package argv holds a command's arguments as far as they are known before it
// runs, and sorts them into options and operands.
package argv

import (
	"strconv"
	"strings"
)

// Unknown stands for text that only running the command would reveal. It is a
// Unicode noncharacter, so it survives being parsed again as part of a script.
const Unknown = "\uFFFF"

// Known reports whether text has no [Unknown] part.
func Known(text string) bool { return !strings.Contains(text, Unknown) }

// GlobMark starts a loop variable's value that is a pattern standing for its
// matches, so that it stays live between quotes.
const GlobMark = "\uFFFE"

// A Field is an argument after expansion.
type Field struct {
	Text string
	// Pattern is set if the text holds a live glob. The rest of it is escaped.
	Pattern string
	// Computed means that some of it came from a variable or a substitution, so
	// that even known text is only the likeliest value.
	Computed bool
	// Raw is a word of cmd with its quotes, as the program gets it.
	Raw string
}

// UnknownField is an argument of which nothing is known.
func UnknownField() Field { return Field{Text: Unknown, Computed: true} }

// Printed is a name that another command printed, where a glob stands for the
// names that it matched there.
func Printed(text string) Field {
	f := Field{Text: text, Computed: true}
	if strings.ContainsAny(text, "*?[") {
		f.Pattern = text
	}
	return f
}

// After returns what follows prefix, as in of=FILE.
func (f Field) After(prefix string) (Field, bool) {
	text, ok := strings.CutPrefix(f.Text, prefix)
	return Field{Text: text, Pattern: strings.TrimPrefix(f.Pattern, prefix), Computed: f.Computed}, ok
}

// Texts returns the text of each field.
func Texts(fields []Field) []string {
	list := make([]string, len(fields))
	for i, f := range fields {
		list[i] = f.Text
	}
	return list
}

// Joined returns the texts with spaces between them.
func Joined(fields []Field) string { return strings.Join(Texts(fields), " ") }

// OneOf reports whether word is in a space-separated list. Constant lists cost
// nothing at start-up, unlike maps.
func OneOf(word, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}

// Quote quotes text for a message of one line.
func Quote(text string) string {
	const longest = 200
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strconv.Quote(strings.NewReplacer(Unknown, "$(...)", GlobMark, "").Replace(text))
}

// Special are the characters that start an escape, a glob, a brace group or a ~.
const Special = `\*?[{},~(`

// Escape puts a backslash before each byte of text that is in set.
func Escape(text, set string) string {
	if !strings.ContainsAny(text, set) {
		return text
	}
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte(set, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}
