package gate

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/text/shellparse"
)

// expandDeclaration expands an operand of export or its kin. One that is written
// as an assignment is not split.
func (r *reader) expandDeclaration(word shellparse.Word) []argv.Field {
	if !slices.ContainsFunc(word, func(p shellparse.Part) bool { return p.Kind == shellparse.Literal && strings.Contains(p.Text, "=") }) {
		return r.expand(word)
	}
	text := r.expandWhole(word)
	if name, value, ok := strings.Cut(text, "=~"); ok && !word[0].Quoted && strings.Contains(word[0].Text, "=~") {
		text = name + "=" + unmark(r.tilde("~"+argv.Escape(value, argv.Special)), false).Text
	}
	return []argv.Field{{Text: text}}
}

func (r *reader) assignment(a shellparse.Assign, exported bool) {
	var value []string
	if len(a.Value) == 1 && a.Value[0].Kind == shellparse.Array {
		value = asValues(r.expand(a.Value[0].Words...))
	} else {
		value = []string{r.expandWhole(a.Value)}
	}
	if r.expandWhole(a.Index); len(a.Index) > 0 || a.Append {
		value, r.SideEffects = []string{argv.Unknown}, true
	}
	if exported {
		r.Export(a.Name, strings.Join(value, " "))
	} else {
		r.Assign(a.Name, value...)
	}
}
