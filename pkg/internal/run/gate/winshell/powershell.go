package winshell

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// powerShell reads PowerShell's language from the front of rest.
type powerShell struct {
	*Reader
	rest string
}

// statement is one element of a pipeline, as far as it has been read.
type statement struct {
	words []argv.Field
	in    trace.Input
	// expression means that the first word is a value, and names no command.
	expression bool
	// invoked means that it began with & or a dot, after which a value is a name.
	invoked bool
	// assigns is the variable that gets the result, as it was written.
	assigns string
	first   string // the first word, as it was written
}

const powerShellKeywords = "if elseif else foreach for while do until switch try catch finally trap param begin process end " +
	"function filter exit break continue"

func (r *Reader) powerShellScript(text string) {
	defer r.UseSyntax(trace.PowerShell)()
	// PowerShell takes typographic quotes and dashes for plain ones.
	plain := strings.NewReplacer("‘", "'", "’", "'", "‚", "'", "‛", "'", "“", `"`, "”", `"`, "„", `"`, "–", "-", "—", "-", "―", "-",
		"\u00a0", " ", "\r\n", "\n", "\r", "\n").Replace(text)
	r.Plain = r.Plain && plain == text
	(&powerShell{r, plain}).block(0, false)
}

func (p *powerShell) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

// until takes and returns the text before end, and takes that too.
func (p *powerShell) until(end string) (text string) {
	text, rest, found := strings.Cut(p.rest, end)
	if p.rest = rest; !found && end != "\n" {
		p.MarkIncomplete("the script lacks a " + argv.Quote(end))
	}
	return text
}

// block reads statements up to a closing bracket, and returns their output, an
// item on each line. In a table each statement starts with a key.
func (p *powerShell) block(closer byte, table bool) string {
	var s statement
	var outputs []string
	end := func() {
		if len(s.words) > 0 {
			outputs = append(outputs, p.finish(s))
		}
		s = statement{}
	}
	for p.rest != "" && (closer == 0 || p.rest[0] != closer) {
		switch first := p.rest[0]; {
		case p.take(" "), p.take("\t"), p.take("`\n"):
			continue
		case p.take("<#"):
			p.until("#>")
		case first == '#':
			p.until("\n")
			end()
		case len(s.words) == 0 && p.take("\n"): // a pipeline may go on
		case p.take("&&"), p.take("||"), p.take(";"), p.take("\n"):
			end()
		case p.take("|"):
			assigns := s.assigns
			s.assigns = ""
			s = statement{in: trace.Input{Text: p.finish(s), Fed: true}, assigns: assigns}
		case len(s.words) == 0 && (p.take("&") || p.take(". ")):
			s.invoked = true
			continue
		case p.take("&"):
			end()
		case p.take(","):
		case p.take(")"), p.take("}"):
			p.MarkIncomplete("a bracket in it is not opened")
			end()
		case len(s.words) == 1 && s.expression && (p.take("=") || p.take("in ")):
			s = statement{assigns: s.first}
		case len(s.words) > 0 && s.expression && p.take("="): // += and the like
			p.setVariable(s.first, argv.Unknown)
			s = statement{}
		case first == '>' || len(p.rest) > 1 && p.rest[1] == '>' && strings.IndexByte("123456*", first) >= 0:
			p.redirection()
		default:
			p.addWord(&s, table && s.assigns == "" && !s.in.Fed)
			continue
		}
		p.Plain = false
	}
	end()
	if closer != 0 && !p.take(string(closer)) {
		p.MarkIncomplete("a bracket in it is not closed")
	}
	if out := strings.Join(outputs, "\n"); p.Spend(len(out)) {
		return out
	}
	return argv.Unknown
}

func (p *powerShell) redirection() {
	p.rest = strings.TrimLeft(strings.TrimLeft(p.rest, "123456*"), ">")
	if p.take("&1") || p.take("&2") {
		return
	}
	if p.rest = strings.TrimLeft(p.rest, " \t"); p.rest != "" {
		p.redirectTo(p.word(false), true)
	}
}

func (p *powerShell) addWord(s *statement, isKey bool) {
	before := p.rest
	if len(s.words) == 0 {
		s.expression = isKey || !s.invoked && strings.IndexByte(`$"'([{@-!+`, before[0]) >= 0
	}
	word := p.word(s.expression)
	if len(p.rest) == len(before) { // such as a stray =
		word.Text, p.rest = p.rest[:1], p.rest[1:]
	}
	if len(s.words) == 0 {
		s.first = before[:len(before)-len(p.rest)]
		s.expression = s.expression || !s.invoked && strings.Trim(s.first, "0123456789.") == ""
		if argv.OneOf(strings.ToLower(s.first), "return throw") {
			p.Plain = false
			return
		}
	}
	if !word.Computed || len(s.words) == 0 {
		s.words = append(s.words, word)
		return
	}
	for item := range strings.SplitSeq(word.Text, "\n") {
		s.words = append(s.words, argv.Printed(item))
	}
}

func (p *powerShell) finish(s statement) (out string) {
	if len(s.words) == 0 {
		return ""
	}
	p.CheckHidden(s.words...)
	switch name := strings.ToLower(s.words[0].Text); {
	case s.expression:
		if p.Plain, out = false, argv.Unknown; len(s.words) == 1 {
			out = s.words[0].Text
		}
	case argv.OneOf(name, powerShellKeywords) && !s.in.Fed && !s.invoked:
		p.Plain, out = false, argv.Unknown
		p.Shadowed = p.Shadowed || argv.OneOf(name, "function filter")
	case s.invoked && s.first[0] == '{': // its statements have been read
		out = argv.Unknown
	default:
		if name == "?" {
			s.words[0].Pattern = ""
		}
		out = p.Run(s.words, s.in)
	}
	if s.assigns != "" {
		p.setVariable(s.assigns, out)
	}
	return out
}

// setVariable follows an assignment to a target, as it was written.
func (p *powerShell) setVariable(target, value string) {
	name, isVariable := strings.CutPrefix(strings.ToUpper(target), "$")
	switch variable, isEnv := strings.CutPrefix(name, "ENV:"); {
	case !isVariable && !strings.ContainsAny(target, "$(["): // a table's key
	case isEnv:
		p.Export(variable, value)
	case name != "" && variableLength(name) == len(name) && !strings.Contains(name, ":"):
		p.Set("$"+name, value)
	default: // a property, a function or a file
		p.SideEffects, p.Shadowed = true, true
	}
}
