package gate

import (
	"strconv"
	"strings"

	"zuno/pkg/internal/text/shellparse"
)

// A word is first flattened to a marked string, in which a backslash takes the
// meaning from the next byte. Braces, ~ and globs are then read from that.
const (
	special    = `\*?[{},~(`
	inertValue = `\{},~` // globs stay live in an unquoted variable
	fieldBreak = "\x00"
	emptyQuote = `\e` // keeps a field that has no text
)

// globbed starts a loop variable's value that is a pattern standing for its
// matches, so that it stays live between quotes.
const globbed = "\uFFFE"

func escape(text, set string) string {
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

func unmark(marked string, computed bool) field {
	f := field{text: marked, computed: computed}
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
	if f.text = string(text); glob {
		f.pattern = string(pattern)
	}
	return f
}

// expand turns words into arguments, and reads the commands substituted in them.
func (r *reader) expand(words ...shellparse.Word) []field {
	fields := make([]field, 0, len(words))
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
	return unmark(strings.ReplaceAll(r.tilde(r.flatten(word)), fieldBreak, " "), false).text
}

func (r *reader) flatten(word shellparse.Word) string {
	var b strings.Builder
	for i := range word {
		switch part := &word[i]; part.Kind {
		case shellparse.Literal:
			text, _, _ := strings.Cut(part.Text, "\x00") // as in bash, $'\0' ends the string
			if part.Quoted {
				b.WriteString(quoted(text))
			} else {
				b.WriteString(escape(text, `\`))
			}
		case shellparse.Parameter:
			r.insert(&b, part.Quoted, r.parameter(part)...)
		case shellparse.CommandSubst:
			r.insert(&b, part.Quoted, strings.TrimRight(r.subshell(part.Body, input{}), "\n"))
		case shellparse.ProcessSubst:
			r.substituted = r.subshell(part.Body, input{unknown, part.Op == ">"})
			b.WriteString(substitutedFile)
		case shellparse.Arithmetic, shellparse.Array:
			r.sideEffects = true // arithmetic evaluates the text of variables
			r.expand(part.Words...)
			b.WriteString(unknown)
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
	return escape(text, special)
}

func (r *reader) insert(b *strings.Builder, inQuotes bool, values ...string) {
	for i, value := range values {
		if i > 0 {
			b.WriteString(fieldBreak)
		}
		if !r.afford(len(value) + 1) {
			b.WriteString(unknown)
			return
		}
		if pattern, ok := strings.CutPrefix(value, globbed); ok {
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
		}, escape(value, inertValue)))
	}
}

func (r *reader) parameter(part *shellparse.Part) []string {
	values, index := r.get(part.Text), r.expandWhole(part.Index)
	if _, assigned := r.values[part.Text]; assigned || len(r.get(argsVariable)) > 0 && strings.Trim(part.Text, "123456789*") == "" {
		r.guessing = true
	}
	if part.Text != "@" && part.Text != "*" && index != "@" && index != "*" {
		if index != "" && index != "0" {
			values, r.sideEffects = []string{unknown}, true
		}
		values = values[:min(len(values), 1)]
	}
	operand := ""
	if len(part.Words) > 0 {
		operand = r.expandWhole(part.Words[0])
	}
	value := ""
	if len(values) > 0 {
		value = values[0]
	}
	missing := len(values) == 0 || value == "" && strings.HasPrefix(part.Op, ":")
	switch op := strings.TrimPrefix(part.Op, ":"); {
	case part.Op == "":
		if value == "" && r.testing {
			r.set(part.Text, unknown) // what follows the test is taken to be guarded by it
		}
	case op == "-" || op == "=":
		if missing {
			if values = []string{operand}; op == "=" {
				r.assign(part.Text, operand)
			}
		}
	case op == "+":
		if !missing && known(value) {
			values = []string{operand}
		}
	case op == "?":
		if missing { // the shell stops here
			values = []string{unknown}
			r.set(part.Text, unknown)
		}
	case among(part.Op, "% %% # ##"):
		values = []string{trim(value, part.Op, operand)}
	default:
		values, r.sideEffects = []string{unknown}, true
	}
	if len(values) == 0 && part.Text != "@" && index != "@" {
		return []string{""}
	}
	return values
}

func trim(value, op, affix string) string {
	switch {
	case !known(value+affix) || strings.ContainsAny(affix, "*?["):
		return unknown
	case op[0] == '%':
		return strings.TrimSuffix(value, affix)
	default:
		return strings.TrimPrefix(value, affix)
	}
}

func (r *reader) tilde(marked string) string {
	if of, ok := strings.CutPrefix(marked, "of=~"); ok { // bash expands what looks like an assignment
		return "of=" + r.tilde("~"+of)
	}
	if !strings.HasPrefix(marked, "~") {
		return marked
	}
	end := strings.IndexByte(marked+"/", '/')
	var dir string
	switch user := marked[1:end]; {
	case strings.Contains(user, `\`):
		return marked
	case user == "":
		if dir = r.text("HOME"); dir == "" {
			dir = r.home
		}
	case user == "+":
		dir = r.dir()
	case user == "-":
		dir = r.text("OLDPWD")
	default:
		dir = r.paths.homeOf(user)
	}
	if !r.afford(len(dir)) {
		dir = unknown
	}
	return quoted(dir) + marked[end:]
}

// braces appends the brace expansions of marked to list.
func (r *reader) braces(marked string, list []string) []string {
	if !strings.Contains(marked, "{") {
		return append(list, marked)
	}
	start, end, items := braceGroup(marked)
	if items == nil {
		return append(list, marked)
	}
	for _, item := range items {
		if !r.afford(len(marked) + stepCost) {
			return append(list, unknown)
		}
		list = r.braces(marked[:start]+item+marked[end+1:], list)
	}
	return list
}

// braceGroup finds the first group to close that expands. Taking inner groups
// first repeats some results, which changes no verdict.
func braceGroup(marked string) (start, end int, items []string) {
	type group struct {
		cuts   []int // the brace, then each comma
		nested bool
	}
	var open []group
	for i := 0; i < len(marked); i++ {
		switch c, top := marked[i], len(open)-1; {
		case c == '\\':
			i++
		case c == '{':
			if top >= 0 {
				open[top].nested = true
			}
			open = append(open, group{cuts: []int{i}})
		case c == ',' && top >= 0:
			open[top].cuts = append(open[top].cuts, i)
		case c == '}' && top >= 0:
			g := open[top]
			if open = open[:top]; len(g.cuts) > 1 {
				g.cuts = append(g.cuts, i)
				for j, cut := range g.cuts[1:] {
					items = append(items, marked[g.cuts[j]+1:cut])
				}
			} else if !g.nested {
				items = sequence(marked[g.cuts[0]+1 : i])
			}
			if items != nil {
				return g.cuts[0], i, items
			}
		}
	}
	return 0, 0, nil
}

// sequence expands a..e or 1..5. Of a long run of numbers it gives the ends only.
func sequence(text string) (items []string) {
	const longestRun = 8
	from, rest, _ := strings.Cut(text, "..")
	to, _, stepped := strings.Cut(rest, "..")
	first, errFirst := strconv.ParseInt(from, 10, 32)
	last, errLast := strconv.ParseInt(to, 10, 32)
	switch {
	case errFirst == nil && errLast == nil:
		if stepped || last < first || last-first > longestRun {
			return []string{from, unknown, to}
		}
		for n := first; n <= last; n++ {
			items = append(items, strconv.FormatInt(n, 10))
		}
	case len(from) == 1 && len(to) == 1:
		for c := rune(min(from[0], to[0])); c <= rune(max(from[0], to[0])); c++ {
			items = append(items, escape(string(c), special))
		}
	}
	return items
}
