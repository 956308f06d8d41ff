package gate

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/text/shellparse"
)

// A word is first flattened to a marked string, in which a backslash makes the
// next byte literal. Braces, ~ and globs are then read from that.
const (
	inertValue = `\{},~` // globs stay live in an unquoted variable
	fieldBreak = "\x00"
	emptyQuote = `\e` // keeps a field that has no text
)

// unmark turns a marked string into a field.
func unmark(marked string, computed bool) argv.Field {
	f := argv.Field{Text: marked, Computed: computed}
	if !strings.ContainsAny(marked, `\*?[(`) {
		return f
	}
	var text, pattern []byte
	glob := false
	for i := 0; i < len(marked); i++ {
		c := marked[i]
		if c == '\\' && i+1 < len(marked) {
			if i++; marked[i] == emptyQuote[1] {
				continue
			}
			pattern, c = append(pattern, c), marked[i]
		} else if c == '*' || c == '?' || c == '(' || c == ']' && len(text) > 1 {
			glob = true
		}
		text, pattern = append(text, c), append(pattern, c)
	}
	if f.Text = string(text); glob {
		f.Pattern = string(pattern)
	}
	return f
}

// expand turns words into arguments, and reads the commands substituted in them.
func (r *reader) expand(words ...shellparse.Word) []argv.Field {
	fields := make([]argv.Field, 0, len(words))
	for _, word := range words {
		_, literal := word.Literal()
		for _, alternative := range r.braces(r.flatten(word), nil) {
			for marked := range strings.SplitSeq(r.tilde(alternative), fieldBreak) {
				if marked != "" {
					fields = append(fields, unmark(marked, !literal))
				}
			}
		}
	}
	return fields
}

// expandWhole expands a word that is not split, such as an assignment's value.
func (r *reader) expandWhole(word shellparse.Word) string {
	return unmark(strings.ReplaceAll(r.tilde(r.flatten(word)), fieldBreak, " "), false).Text
}

// flatten expands the parts of a word into one marked string.
func (r *reader) flatten(word shellparse.Word) string {
	var b strings.Builder
	for i := range word {
		switch part := &word[i]; part.Kind {
		case shellparse.Literal:
			text, _, _ := strings.Cut(part.Text, "\x00") // as in bash, $'\0' ends the string
			if part.Quoted {
				b.WriteString(quoted(text))
			} else {
				b.WriteString(argv.Escape(text, `\`))
			}
		case shellparse.Parameter:
			r.insert(&b, part.Quoted, r.parameter(part)...)
		case shellparse.CommandSubst:
			r.insert(&b, part.Quoted, strings.TrimRight(r.subshell(part.Body, trace.Input{}), "\n"))
		case shellparse.ProcessSubst:
			r.substituted = r.subshell(part.Body, trace.Input{Text: argv.Unknown, Fed: part.Op == ">"})
			b.WriteString(substitutedFile)
		case shellparse.Arithmetic, shellparse.Array:
			r.SideEffects = true // arithmetic evaluates the text of variables
			if words := r.expand(part.Words...); part.Kind == shellparse.Arithmetic {
				r.calculate(argv.Joined(words))
			}
			b.WriteString(argv.Unknown)
		}
	}
	return b.String()
}

// substitutedFile is the name that a process substitution gets.
const substitutedFile = "/dev/fd/63"

func quoted(text string) string {
	if text == "" {
		return emptyQuote
	}
	return argv.Escape(text, argv.Special)
}

func (r *reader) insert(b *strings.Builder, inQuotes bool, values ...string) {
	for i, value := range values {
		if i > 0 {
			b.WriteString(fieldBreak)
		}
		if !r.Spend(len(value) + 1) {
			b.WriteString(argv.Unknown)
			return
		}
		if pattern, ok := strings.CutPrefix(value, argv.GlobMark); ok {
			b.WriteString(pattern)
			continue
		}
		if inQuotes {
			b.WriteString(quoted(strings.ReplaceAll(value, "\x00", "")))
			continue
		}
		b.WriteString(strings.Map(func(c rune) rune {
			if c == ' ' || c == '\t' || c == '\n' {
				return 0
			}
			return c
		}, argv.Escape(value, inertValue)))
	}
}
