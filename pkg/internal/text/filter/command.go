package filter

import (
	"strings"

	"zuno/pkg/internal/text/secret"
)

// letter is one byte that a program is given, and where the text spells it.
type letter struct {
	span
	value byte
	// expands marks a "$" or "`" that a shell acts on.
	expands bool
}

// argument is one word of a command.
type argument struct {
	text    string
	letters []letter
}

func (a argument) part(start, end int) argument {
	return argument{a.text[start:end], a.letters[start:end]}
}
func (a argument) from(start int) argument { return a.part(start, len(a.text)) }

// command reads a command that may itself be in quotes, as an alias's is.
type command struct {
	text string
	at   int
	// outer is the quote that the command is in, or 0.
	outer byte
}

// next takes the outer quotes off the next byte. It is 0 where they end.
func (c *command) next() letter {
	start, rest := c.at, c.text[c.at:]
	if rest == "" {
		return letter{}
	}
	size, value := 1, rest[0]
	switch {
	case c.outer == '\'' && strings.HasPrefix(rest, `'\''`):
		size = 4
	case c.outer == '\'' && strings.HasPrefix(rest, `'"'"'`):
		size = 5
	case c.outer != 0 && value == '\\' && len(rest) > 1 && (rest[1] == c.outer || c.outer == '"' && strings.IndexByte(`\$`, rest[1]) >= 0):
		size, value = 2, rest[1]
	case c.outer != 0 && value == c.outer:
		if c.at, c.outer = c.at+1, 0; len(rest) == 1 || rest[1] <= ' ' {
			return letter{}
		}
		return c.next()
	}
	c.at += size
	return letter{span: span{start, c.at}, value: value}
}

// arguments reads as far as the command goes, and returns the byte that ends it.
func (c *command) arguments() (list []argument, end byte) {
	var word []letter
	var quote byte
	depth := 0
	endWord := func() {
		if len(word) > 0 {
			text := make([]byte, len(word))
			for i, l := range word {
				text[i] = l.value
			}
			list, word = append(list, argument{string(text), word}), nil
		}
	}
	for {
		l := c.next()
		b, bare := l.value, quote == 0 && depth == 0
		l.expands = quote != '\'' && (b == '$' || b == '`')
		switch {
		case b == '\\' && quote != '\'':
			escaped := c.next()
			if escaped.value == '\r' {
				escaped = c.next()
			}
			if escaped.start = l.start; escaped.value >= ' ' {
				word = append(word, escaped)
			}
			continue
		case b == 0, b == '\n', b == '\r', bare && (strings.IndexByte(";&|)", b) >= 0 || b == '#' && word == nil || b == '`' && !strings.Contains(lineAt(c.text, c.at), "`")):
			endWord()
			return list, b
		case bare && (b == ' ' || b == '\t'):
			endWord()
			continue
		case b == quote, quote == 0 && (isQuote(b) || b == '`'):
			if quote ^= b; b != '`' {
				continue
			}
		case quote == 0 && b == '(':
			depth++
		case quote == 0 && b == ')':
			depth--
		}
		word = append(word, l)
	}
}

// lineAt is the rest of the line.
func lineAt(text string, at int) string {
	line, _, _ := strings.Cut(text[at:], "\n")
	return line
}

// hide replaces each unbroken run of an argument, so that the quotes between them stay.
func (s *scanner) hide(a argument) {
	if a.text == "" || a.letters[0].expands || a.text[0] == '(' || secret.Placeholder(a.text) {
		return
	}
	run := a.letters[0].span
	for _, l := range a.letters[1:] {
		if l.start != run.end {
			s.found, run = append(s.found, run), l.span
		}
		run.end = l.end
	}
	s.found = append(s.found, run)
}
