package gate

import "strings"

// powerShell reads PowerShell's language from the front of rest.
type powerShell struct {
	*reader
	rest string
}

// statement is one element of a pipeline, as far as it has been read.
type statement struct {
	words []field
	in    input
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

func (r *reader) powerShellScript(text string) {
	defer r.speak(PowerShell)()
	// PowerShell takes typographic quotes and dashes for plain ones.
	plain := strings.NewReplacer("‘", "'", "’", "'", "‚", "'", "‛", "'", "“", `"`, "”", `"`, "„", `"`, "–", "-", "—", "-", "―", "-",
		"\u00a0", " ", "\r\n", "\n", "\r", "\n").Replace(text)
	r.plain = r.plain && plain == text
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
		p.suspect("the script lacks a " + show(end))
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
			s = statement{in: input{p.finish(s), true}, assigns: assigns}
		case len(s.words) == 0 && (p.take("&") || p.take(". ")):
			s.invoked = true
			continue
		case p.take("&"):
			end()
		case p.take(","):
		case p.take(")"), p.take("}"):
			p.suspect("a bracket in it is not opened")
			end()
		case len(s.words) == 1 && s.expression && (p.take("=") || p.take("in ")):
			s = statement{assigns: s.first}
		case len(s.words) > 0 && s.expression && p.take("="): // += and the like
			p.setVariable(s.first, unknown)
			s = statement{}
		case first == '>' || len(p.rest) > 1 && p.rest[1] == '>' && strings.IndexByte("123456*", first) >= 0:
			p.redirection()
		default:
			p.addWord(&s, table && s.assigns == "" && !s.in.fed)
			continue
		}
		p.plain = false
	}
	end()
	if closer != 0 && !p.take(string(closer)) {
		p.suspect("a bracket in it is not closed")
	}
	if out := strings.Join(outputs, "\n"); p.afford(len(out)) {
		return out
	}
	return unknown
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
		word.text, p.rest = p.rest[:1], p.rest[1:]
	}
	if len(s.words) == 0 {
		s.first = before[:len(before)-len(p.rest)]
		s.expression = s.expression || !s.invoked && strings.Trim(s.first, "0123456789.") == ""
		if among(strings.ToLower(s.first), "return throw") {
			p.plain = false
			return
		}
	}
	if !word.computed || len(s.words) == 0 {
		s.words = append(s.words, word)
		return
	}
	for item := range strings.SplitSeq(word.text, "\n") {
		s.words = append(s.words, listed(item))
	}
}

func (p *powerShell) finish(s statement) (out string) {
	if len(s.words) == 0 {
		return ""
	}
	p.mention(s.words...)
	switch name := strings.ToLower(s.words[0].text); {
	case s.expression:
		if p.plain, out = false, unknown; len(s.words) == 1 {
			out = s.words[0].text
		}
	case among(name, powerShellKeywords) && !s.in.fed && !s.invoked:
		p.plain, out = false, unknown
		p.redirected = p.redirected || among(name, "function filter")
	case s.invoked && s.first[0] == '{': // its statements have been read
		out = unknown
	default:
		if name == "?" {
			s.words[0].pattern = ""
		}
		out = p.run(s.words, s.in)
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
		p.export(variable, value)
	case name != "" && variableLength(name) == len(name) && !strings.Contains(name, ":"):
		p.set("$"+name, value)
	default: // a property, a function or a file
		p.sideEffects, p.redirected = true, true
	}
}

// word reads an argument, and the statements in any brackets that it has.
func (p *powerShell) word(inExpression bool) field {
	var text strings.Builder
	computed, quoted, start := false, false, len(p.rest)
	add := func(value string) {
		if computed, p.plain = true, false; !p.afford(len(value)) {
			value = unknown
		}
		text.WriteString(value)
	}
	for p.rest != "" {
		first, atStart := p.rest[0], len(p.rest) == start
		if !quoted && (strings.IndexByte(" \t\n;,|&)}", first) >= 0 || inExpression && (first == '=' || first == '>') || first == '{' && !atStart) {
			break
		}
		switch {
		case first == '`' && len(p.rest) > 1:
			p.plain = false // some escapes are control characters
			if p.rest[1] == 'n' && quoted {
				text.WriteByte('\n')
			} else {
				text.WriteByte(p.rest[1])
			}
			p.rest = p.rest[2:]
		case quoted && p.take(`""`):
			text.WriteByte('"')
		case p.take(`"`):
			quoted = !quoted
		case p.take("$("), !quoted && p.take("@("):
			add(p.group(')', false))
		case first == '$':
			add(p.variable(quoted))
		case quoted:
			text.WriteByte(first)
			p.rest = p.rest[1:]
		case p.take("@'\n"):
			add(p.until("\n'@"))
		case p.take("@\"\n"):
			if strings.Contains(p.until("\n\"@"), "$(") {
				p.suspect(computedScript)
			}
			add(unknown)
		case p.take("'"):
			for text.WriteString(p.until("'")); p.take("'"); text.WriteString(p.until("'")) {
				text.WriteByte('\'')
			}
		case first == '(' && !atStart && !inExpression && !computed: // if(...) is two words
			return windowsField(text.String())
		case p.take("("):
			if !atStart {
				p.suspect("it calls a .NET method")
			}
			add(p.group(')', false))
		case p.take("@{"):
			p.group('}', true)
			add(unknown)
		case p.take("{"):
			p.group('}', false)
			return unknownField()
		case atStart && p.take("@"), atStart && p.take("--%"): // splatting, and the end of parsing
			add(unknown)
		default:
			text.WriteByte(first)
			p.rest = p.rest[1:]
		}
	}
	if quoted {
		p.suspect("a quote in it is not closed")
	}
	word := windowsField(text.String())
	word.computed = computed
	return word
}

func (p *powerShell) group(closer byte, table bool) string {
	if p.plain = false; p.nesting >= maxNesting {
		p.suspect("it nests too deeply to follow")
		return unknown
	}
	p.nesting++
	defer func() { p.nesting-- }()
	return p.block(closer, table)
}

func variableLength(text string) (n int) {
	for n < len(text) && (isLetter(text[n]) || strings.IndexByte("0123456789_:", text[n]) >= 0) {
		n++
	}
	return n
}

// variable reads a reference, and returns its value.
func (p *powerShell) variable(quoted bool) string {
	var name string
	if p.take("${") {
		name = p.until("}")
	} else {
		end := 1 + variableLength(p.rest[1:])
		name, p.rest = p.rest[1:end], p.rest[end:]
	}
	if !quoted && (strings.HasPrefix(p.rest, ".") || strings.HasPrefix(p.rest, "[")) {
		return unknown // a member
	}
	name = strings.ToUpper(name)
	if variable, ok := strings.CutPrefix(name, "ENV:"); ok {
		value, _ := p.windowsVariable(variable)
		return value
	}
	switch name {
	case "HOME":
		return p.shown(p.home)
	case "PWD":
		return p.shown(p.dir())
	case "NULL":
		return ""
	case "TRUE", "FALSE", "":
		return "$" + strings.ToLower(name)
	}
	if value, ok := p.values["$"+name]; ok {
		return value[0]
	}
	return unknown
}
