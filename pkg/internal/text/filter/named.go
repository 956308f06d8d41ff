package filter

import (
	"strings"

	"zuno/pkg/internal/text/secret"
)

// line is what has been seen of the current line.
type line struct {
	// quote is the one that is open, or 0.
	quote byte
	// inner means past the line's own name, where a value is one word.
	inner bool
	// verb is the last word that was not an option.
	verb string
	// inAliases lasts for Git's section of that name.
	inAliases bool
}

func isNameByte(b byte) bool {
	return b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '0' && b <= '9' || b == '_' || b == '-' || b == '.'
}

// findNamed visits each word once, as a token and as the name of what follows.
func (s *scanner) findNamed() {
	for at, text := 0, s.text; at < len(text) && !s.gaveUp(); {
		if !isNameByte(text[at]) {
			at = s.pass(at)
			continue
		}
		start := at
		for at < len(text) && isNameByte(text[at]) {
			at++
		}
		s.findToken(start, at)
		s.findArguments(start, at)
		if end := s.findValue(start, at); end > at {
			at, s.inner = end, true
		} else if text[start] != '-' {
			s.verb = text[start:at]
		}
	}
}

// gaveUp keeps the time linear. Only values nested far deeper than any setting's cost so much.
func (s *scanner) gaveUp() bool { return s.effort > 8*len(s.text)+1<<20 }

// pass notes a byte that is in no word, and returns where to go on.
func (s *scanner) pass(at int) int {
	switch b := s.text[at]; b {
	case '\n':
		s.line = line{inAliases: s.inAliases}
	case '"', '\'':
		switch s.quote {
		case 0:
			s.quote = b
		case b:
			s.quote = 0
		}
	case '\\':
		if at+1 < len(s.text) && strings.IndexByte(`"\`, s.text[at+1]) >= 0 {
			return at + 2
		}
	case '<':
		if strings.HasPrefix(s.text[at:], "<<<") {
			s.findHereString(at + len("<<<"))
		}
	case '=', '{':
		s.inner = true
	case '[':
		if !s.inner && s.verb == "" {
			s.inAliases = strings.HasPrefix(s.text[at:], "[alias]")
		}
	}
	return at + 1
}

// findToken looks for a word with a credential's shape.
func (s *scanner) findToken(start, end int) {
	const shortest = 15
	if end-start >= shortest && secret.In(s.text[max(start-1, 0):end]) {
		s.found = append(s.found, span{start, end})
	}
}

// findValue judges what the word is assigned, if anything. It returns where the
// value ends if nothing in that needs another look.
func (s *scanner) findValue(start, end int) int {
	name := s.text[start:end]
	v, ok := s.valueAfter(start, end)
	isAlias := s.verb == "alias" || s.inAliases && !s.inner
	if s.inner = s.inner || ok && !s.Shell; !ok || isAlias {
		return 0
	}
	if s.xml {
		if name = s.pairUp(name, &v.span); name == "" {
			return 0
		}
	}
	switch text := s.text[v.start:v.end]; {
	case s.Keep != nil && s.Keep(name):
		s.kept = append(s.kept, v.span)
	case v.expands || !s.isCredential(strings.TrimPrefix(name, "-D"), text):
		return 0
	default:
		s.found = append(s.found, v.span)
	}
	if v.closesName {
		s.quote = 0
	}
	return v.after
}

// pairUp joins <add key="N" value="V"/>, and <name>N</name><value>V</value>. It
// returns the name to judge the value by, or "" while half is missing.
func (s *scanner) pairUp(name string, value *span) string {
	const maxGap = 200
	pair := &s.pair
	switch name {
	case "key", "name":
		name = s.text[value.start:value.end]
		if before := pair.value; before.end > 0 && value.start >= before.end && value.start-before.end < maxGap && !strings.Contains(s.text[before.end:value.start], ">") {
			*value, pair.value = before, span{}
			return name
		}
		pair.name = name
		return ""
	case "value":
		if name, pair.name = pair.name, ""; name == "" {
			pair.value = *value
		} else if strings.Contains(name, "://") { // NuGet lists its keys by server
			return "apikey"
		}
	}
	return name
}

func (s *scanner) isCredential(name, value string) bool {
	const longestKeyID, shortestKey = 42, 16
	if !secret.Named(name, value) || s.Program && isProgramsOwn(name, value) || s.Project && s.isProjectsOwn(name, value) {
		return false
	}
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, "askpass"), strings.HasSuffix(name, "-stdin"), strings.HasSuffix(name, "-fd"), name == "--with-token": // where to get one
		return false
	case name == "signingkey" || strings.Contains(name, "gpg") && strings.HasSuffix(name, "key"): // which key to use
		return len(value) > longestKeyID && !strings.Contains(value, "ssh-")
	case strings.TrimLeft(name, "-") == "key" || name == "keys" || strings.HasPrefix(name, "--list-"): // a script's own
		return len(value) >= shortestKey
	}
	return true
}

// isProgramsOwn spots such code as a parser's token=word, or PASS=next.
func isProgramsOwn(name, value string) bool {
	const shortest = 8
	if !strings.Contains(name, "_") || strings.ToUpper(name) != name {
		return len(value) < shortest || !strings.ContainsAny(value, "0123456789") || strings.ContainsAny(value, " \\[{")
	}
	return false
}
