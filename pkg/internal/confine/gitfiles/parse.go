package gitfiles

import (
	"fmt"
	"strings"
)

// Entry is one setting in a Git config file.
type Entry struct {
	// Section and Name are in lower case. Subsection keeps its case, and may have dots.
	Section, Subsection, Name string
	Value                     string
	// Implicit means that the name stands alone, which Git reads as true.
	Implicit bool
	// Start and End are byte offsets: from the name to the end of its last line,
	// before the line break. Cutting that out leaves a valid file.
	Start, End int
	// ValueStart is the offset after the "=", or End if there is none.
	ValueStart int
}

// Key spells the entry's key as `git config --list` does.
func (e Entry) Key() string {
	switch {
	case e.Subsection != "":
		return e.Section + "." + e.Subsection + "." + e.Name
	case e.Section != "":
		return e.Section + "." + e.Name
	}
	return e.Name
}

// Is reports whether e is section.name, with no subsection. Both are in lower case.
func (e Entry) Is(section, name string) bool {
	return e.Name == name && e.Section == section && e.Subsection == ""
}

// Parse reads a Git config file as Git does. With an error, it returns the entries
// before the fault. It is stricter than Git only about NUL bytes and empty or
// overlong section names, with which one key could pass for another.
func Parse(text string) ([]Entry, error) {
	p := parser{text: text}
	if strings.HasPrefix(text, byteOrderMark) {
		p.at = len(byteOrderMark)
	}
	var entries []Entry
	var section Entry
	for ok := true; p.at < len(text); {
		switch c := p.next(); {
		case isSpace(c):
		case c == '#' || c == ';':
			p.skipLine()
		case c == '[':
			section, ok = p.header()
		case isLetter(c):
			var entry Entry
			if entry, ok = p.entry(section); ok {
				entries = append(entries, entry)
			}
		default:
			ok = false
		}
		if !ok {
			return entries, fmt.Errorf("line %d is not valid Git config", 1+strings.Count(text[:p.last], "\n"))
		}
	}
	return entries, nil
}

const byteOrderMark = "\xef\xbb\xbf"

type parser struct {
	text string
	// last is the offset of the character that was read last, and at that of the next.
	last, at int
}

// next reads CRLF, and the end of the text, as a line break.
func (p *parser) next() byte {
	if p.last = p.at; p.at == len(p.text) {
		return '\n'
	}
	if strings.HasPrefix(p.text[p.at:], "\r\n") {
		p.at++
	}
	p.at++
	return p.text[p.at-1]
}

func (p *parser) skipLine() {
	for c := p.next(); c != '\n'; {
		c = p.next()
	}
}

func isSpace(c byte) bool    { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isNameByte(c byte) bool { return isLetter(c) || ('0' <= c && c <= '9') || c == '-' }

// header reads what follows a "[". The older form [section.subsection] ignores case.
func (p *parser) header() (section Entry, ok bool) {
	start := p.at
	c := p.next()
	for isNameByte(c) || c == '.' {
		c = p.next()
	}
	name := strings.ToLower(p.text[start:p.last])
	if isSpace(c) {
		for isSpace(c) && c != '\n' {
			c = p.next()
		}
		quoted, ok := p.subsection(c)
		if !ok {
			return section, false
		}
		name, c = name+"."+quoted, p.next()
	}
	var dotted bool
	section.Section, section.Subsection, dotted = strings.Cut(name, ".")
	return section, c == ']' && section.Section != "" && dotted == (section.Subsection != "") && len(name) <= maxPath
}

func (p *parser) subsection(opening byte) (string, bool) {
	if opening != '"' {
		return "", false
	}
	var name []byte
	for c := p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' || c == 0 {
			return "", false
		}
		name = append(name, c)
	}
	return string(name), true
}

// entry reads a setting whose first letter has just been read.
func (p *parser) entry(e Entry) (Entry, bool) {
	e.Start = p.last
	c := p.next()
	for isNameByte(c) {
		c = p.next()
	}
	e.Name = strings.ToLower(p.text[e.Start:p.last])
	for c == ' ' || c == '\t' {
		c = p.next()
	}
	ok := c == '\n'
	e.Implicit, e.ValueStart = ok, p.last
	if c == '=' {
		e.ValueStart = p.at
		e.Value, ok = p.value()
	}
	e.End = p.last
	return e, ok
}

func (p *parser) value() (string, bool) {
	var value []byte
	kept, quoted := 0, false // kept leaves out the spaces at the end
	for {
		c := p.next()
		switch {
		case c == 0:
			return "", false
		case c == '\n':
			return string(value[:kept]), !quoted
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			return string(value[:kept]), true
		case !quoted && isSpace(c):
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			value = append(value, c)
		default:
			c = p.next()
			if i := strings.IndexByte(`tbn\"`, c); i >= 0 {
				value = append(value, "\t\b\n\\\""[i])
			} else if c != '\n' {
				return "", false
			}
		}
		kept = len(value)
	}
}
