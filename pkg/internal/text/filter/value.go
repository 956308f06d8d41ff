package filter

import "strings"

// value is what a name is assigned, without its quotes.
type value struct {
	span
	// after is past the closing quote.
	after int
	// expands means that it is put together when the file is used.
	expands bool
	// closesName means that a quote around the name was passed on the way.
	closesName bool
}

func isQuote(b byte) bool { return b == '"' || b == '\'' }

func (s *scanner) skipBlanks(at int) int {
	for at < len(s.text) && (s.text[at] == ' ' || s.text[at] == '\t') {
		at++
	}
	return at
}

// valueAfter reads the sign that follows a word, and then the value.
func (s *scanner) valueAfter(start, end int) (v value, ok bool) {
	text, name, quote := s.text, s.text[start:end], s.quote
	quoted := end < len(text) && quote != 0 && text[end] == quote
	if quoted {
		end, quote = end+1, 0
	}
	closesName := quoted
	for _, mark := range [...]string{`\"`, `"`} { // JSON inside other quotes
		if !quoted && strings.HasPrefix(text[end:], mark) && strings.HasSuffix(text[:start], mark) {
			end, quoted = end+len(mark), true
		}
	}
	at := s.skipBlanks(end)
	if at+1 >= len(text) {
		return v, false
	}
	toLineEnd := !s.Shell && !s.xml && !s.inner && quote == 0
	switch sign, next := text[at], text[at+1]; {
	case sign == '>' && s.xml && start > 0 && text[start-1] == '<':
		v = s.element(at + 1)
		return v, v.end > v.start
	case sign == ':' && (next == '-' || next == '=') && strings.HasSuffix(text[:start], "${"):
		at, toLineEnd = at+2, false
	case sign == '=' && s.Shell && quote == 0:
		if at > end || quoted { // a comparison
			return v, false
		}
		at++
	case sign == '=' && next != '=',
		sign == ':' && (quoted || isHeader(name) || !s.Shell && quote == 0 && (next == ' ' || next == '\t')):
		at = s.skipBlanks(at + 1)
	case at > end && s.takesNextWord(name, quoted, sign):
		toLineEnd = toLineEnd && name[0] != '-'
	default:
		return v, false
	}
	v = s.valueAt(at, quote, toLineEnd)
	v.closesName = closesName
	return v, v.end > v.start
}

func isHeader(name string) bool {
	name = strings.ToLower(name)
	return name == "authorization" || name == "cookie" || strings.HasPrefix(name, "x-") ||
		strings.HasSuffix(name, "-token") || strings.HasSuffix(name, "-key") || strings.HasSuffix(name, "-authorization")
}

// takesNextWord spots an assignment with no sign: fish's and csh's, an option's,
// and Yarn 1's.
func (s *scanner) takesNextWord(name string, quoted bool, next byte) bool {
	if name[0] == '-' {
		return (s.Shell || strings.HasPrefix(name, "--")) && strings.Trim(name, "-") != "" && !strings.HasPrefix(name, "--no-") && next != '-'
	}
	if s.Shell {
		return s.verb == "set" || s.verb == "setenv" || strings.HasSuffix(name, "authtoken")
	}
	return !s.xml && !s.inner && (quoted || name[0] == '_')
}

// element reads an XML element's text, unless it has elements of its own.
func (s *scanner) element(at int) value {
	rest, end := s.text[at:], "<"
	if trimmed := strings.TrimLeft(rest, " \t\r\n"); strings.HasPrefix(trimmed, "<![CDATA[") {
		at += len(rest) - len(trimmed) + len("<![CDATA[")
		rest, end = s.text[at:], "]]>"
	}
	content, _, closed := strings.Cut(rest, end)
	s.effort += len(content)
	trimmed := strings.TrimSpace(content)
	if !closed || trimmed == "" {
		return value{}
	}
	at += strings.Index(content, trimmed)
	return value{span: span{at, at + len(trimmed)}, after: at + len(trimmed), expands: strings.HasPrefix(trimmed, "${")}
}

// valueAt reads a value that lies inside the given quote, if that is not 0.
func (s *scanner) valueAt(at int, quote byte, toLineEnd bool) (v value) {
	text := s.text
	if strings.HasPrefix(text[at:], `\"`) {
		at, quote = at+2, '"'
	}
	at += schemeLength(text[at:])
	if at == len(text) || strings.IndexByte("[({|>", text[at]) >= 0 && !isSingleWord(text[at:], toLineEnd) {
		return v // a list or a block, whose own names are judged
	}
	if toLineEnd && !isQuote(text[at]) {
		v.span = span{at, lineEnd(text, at)}
	} else {
		v.span = span{at, s.wordEnd(text, at, quote)}
	}
	word := text[v.start:v.end]
	s.effort += len(word)
	if v.after = v.end; len(word) >= 2 && isQuote(word[0]) && word[len(word)-1] == word[0] {
		v.start, v.end = v.start+1, v.end-1
		v.start += schemeLength(text[v.start:v.end])
	}
	content := text[v.start:v.end]
	v.expands = strings.HasPrefix(content, "${") || strings.HasPrefix(content, "$(") ||
		(s.Shell || s.inner && !s.xml) && expands(word)
	return v
}

// expands reports whether a shell puts a word together from elsewhere. One that starts
// like a key holds at least a part of one.
func expands(word string) bool {
	const shortestKey = 12
	var quote byte
	for at := 0; at < len(word); at++ {
		switch b := word[at]; {
		case isQuote(b) && (quote == 0 || quote == b):
			quote ^= b
		case quote == '\'':
		case b == '\\' && at <= 1 && strings.HasPrefix(word[at+1:], "$"): // in a script that this one prints
			return true
		case b == '\\':
			at++
		case b == '`', b == '$' && (quote != 0 || !strings.HasPrefix(word[at:], "$'")):
			return at < shortestKey || !strings.ContainsAny(word[:at], "0123456789") || strings.ContainsAny(word[:at], "/ ")
		}
	}
	return false
}

// isSingleWord tells a password that starts with a bracket from a list.
func isSingleWord(text string, toLineEnd bool) bool {
	const shortest = 4
	if !toLineEnd {
		return false
	}
	text = text[:lineEnd(text, 0)]
	return len(text) >= shortest && !strings.ContainsAny(text, " \t\"',")
}

// schemeLength measures the "Bearer " that a header's credential follows.
func schemeLength(text string) int {
	for _, scheme := range [...]string{"bearer ", "basic ", "token "} {
		if len(text) > len(scheme) && strings.EqualFold(text[:len(scheme)], scheme) {
			return len(scheme)
		}
	}
	return 0
}

// lineEnd is where a bare value ends: before a comment, and after any lines that
// continue it.
func lineEnd(text string, start int) int {
	end := start
	for at := start; at < len(text); at++ {
		switch b := text[at]; {
		case strings.HasPrefix(text[at:], "\\\r\n"):
			at += 2
		case strings.HasPrefix(text[at:], "\\\n"):
			at++
		case b == '\n' || b == '\r' || b == '#' && (at > end || at == start && at > 0 && text[at-1] == ' '):
			return end
		case b != ' ' && b != '\t':
			end = at + 1
		}
	}
	return end
}

// wordEnd is where a word ends, with every quote that it opens closed.
func (s *scanner) wordEnd(text string, start int, outer byte) int {
	script, braced := s.Shell && outer == 0, false
	for at := start; at < len(text); at++ {
		switch b := text[at]; {
		case b == '\\' && script && at+1 < len(text):
			at++
		case isQuote(b) && b != outer && (script || at == start || text[at-1] == b):
			closing := s.closingQuote(text, at, outer)
			if closing < 0 {
				return at
			}
			if at = closing; !script && (at+1 == len(text) || text[at+1] != b) {
				return at + 1
			}
		case b == '{':
			braced = true
		case strings.IndexByte(" \t\r\n;&|<>()\\\"'", b) >= 0, !script && (b == ',' || b == ']'), b == '}' && !braced:
			return at
		}
	}
	return len(text)
}

// closingQuote finds the partner of the quote at start, or returns -1.
func (s *scanner) closingQuote(text string, start int, outer byte) int {
	for at := start + 1; at < len(text); at++ {
		s.effort++
		switch b := text[at]; {
		case b == text[start]:
			return at
		case b == outer && outer != 0, b == '\n' && (s.inner || s.inComment(start)):
			return -1
		case b == '\\' && text[start] == '"' && !s.xml:
			at++
		}
	}
	return -1
}

func (s *scanner) inComment(at int) bool {
	const farthest = 200
	before := s.text[max(at-farthest, 0):at]
	return strings.Contains(before[strings.LastIndexByte(before, '\n')+1:], "#")
}
