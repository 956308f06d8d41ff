package shellparse

import (
	"fmt"
	"strings"
)

// Backquotes, here-documents and a (( that proves to be two parentheses are
// read more than once. Capping the bytes read again keeps parsing linear.
const (
	rereadsPerByte = 16
	freeRereads    = 1 << 14
)

// eof is what peek returns at the end. Parse lets no NUL through.
const eof = 0

// Parse reads a script. On failure the error is a [*SyntaxError], and the list
// holds what came before the fault, the unfinished command included: a shell
// runs the complete lines before a bad one. A fault inside backquotes or a
// here-document stops neither a shell nor Parse; it is reported at their start.
// Some text is unread after any fault, so a script with an error must not be
// taken to be safe.
func Parse(script string) (List, error) {
	reading, _ := parse(script, bash)
	return reading.List, reading.Err
}

func parse(script string, as dialect) (_ Reading, differsAfter [oldDash]bool) {
	text, _, hasNUL := strings.Cut(script, "\x00")
	p := parser{src: text, origin: -1, sharedState: &sharedState{dialect: as, rereadsLeft: rereadsPerByte*len(text) + freeRereads}}
	list := p.script()
	if hasNUL {
		p.err = &SyntaxError{Offset: len(text), Reason: "NUL byte in the script"}
	}
	if p.err == nil {
		return Reading{List: list}, p.differsAfter
	}
	before := script[:p.err.Offset]
	p.err.Line = 1 + strings.Count(before, "\n")
	p.err.Column = len(before) - strings.LastIndexByte(before, '\n')
	return Reading{list, p.err}, p.differsAfter
}

// sharedState is shared by a parser and those it starts for embedded text.
type sharedState struct {
	err         *SyntaxError
	depth       int
	rereadsLeft int
	dialect     dialect
	// differsAfter marks each dialect that is the last to have a construct of the script.
	differsAfter [oldDash]bool
	// continued and openDelimiter mean that the script ended after a backslash, or within a here-document.
	continued     bool
	openDelimiter *string
}

// A parser descends recursively over bytes. After a fault it sees only eof, so
// every level returns what it has without checking for errors.
type parser struct {
	*sharedState
	src    string
	pos    int
	origin int // where embedded text starts in the script; -1 for the script itself
	failed bool

	tokenEnd      int          // where the last word or closing token ended
	hereDocs      []hereDoc    // those whose bodies start after the next newline
	inSubst       bool         // within $( ) or <( )
	notArithmetic map[int]bool // offsets of each (( known to be two parentheses
}

// embedded returns a parser for text taken out of p.src at offset at.
func (p *parser) embedded(text string, at int) parser {
	p.reread(len(text))
	if p.overLimit() {
		text = ""
	}
	return parser{sharedState: p.sharedState, src: text, origin: p.offset(at)}
}

func (p *parser) offset(at int) int {
	if p.origin >= 0 {
		return p.origin
	}
	return at
}

func (p *parser) fail(at int, reason string) {
	if p.err == nil {
		p.err = &SyntaxError{Offset: p.offset(at), Reason: reason}
		p.err.atEnd = p.origin < 0 && (strings.HasPrefix(reason, "no closing") || at >= len(p.src))
	}
	p.failed, p.pos = true, len(p.src)
}

func (p *parser) overLimit() bool { return p.err != nil && p.err.Limit }

func (p *parser) failLimit(reason string) {
	if !p.overLimit() {
		p.err = &SyntaxError{Offset: p.offset(p.pos), Reason: reason, Limit: true}
	}
	p.failed, p.pos = true, len(p.src)
}

// unexpected fails at the next token, where wanted should have been.
func (p *parser) unexpected(wanted string) {
	found := "the end of the script"
	if c := p.peek(); c != eof {
		token := p.shortWord()
		if token == "" {
			token = p.src[p.pos : p.pos+1]
		}
		found = fmt.Sprintf("%q", token)
	}
	p.fail(p.pos, "expected "+wanted+", found "+found)
}

// enter goes one level deeper, and is paired with leave. Past a limit it fails,
// which ends the recursion.
func (p *parser) enter() {
	if p.depth++; p.depth > MaxDepth || p.overLimit() {
		p.failLimit(fmt.Sprintf("nested more than %d levels deep", MaxDepth))
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) reread(bytes int) {
	if p.rereadsLeft -= bytes; p.rereadsLeft < 0 {
		p.failLimit("too many nested backquotes, here-documents or ambiguous ((")
	}
}

// peek returns the next byte. It steps over backslash-newline, which a shell
// removes even from the middle of an operator or a keyword.
func (p *parser) peek() byte {
	for p.pos < len(p.src) {
		c := p.src[p.pos]
		if c != '\\' || p.pos+1 == len(p.src) || p.src[p.pos+1] != '\n' {
			return c
		}
		p.pos += 2
		p.continued = p.continued || p.origin < 0 && p.pos == len(p.src)
	}
	return eof
}

// accept consumes text if it comes next.
func (p *parser) accept(text string) bool {
	p.peek()
	start := p.pos
	for i := range len(text) {
		if p.peek() != text[i] {
			p.pos = start
			return false
		}
		p.pos++
	}
	return true
}

func (p *parser) at(text string) bool {
	start := p.pos
	found := p.accept(text)
	p.pos = start
	return found
}

// acceptAny consumes and returns the first of the texts that comes next.
func (p *parser) acceptAny(texts ...string) string {
	for _, text := range texts {
		if p.accept(text) {
			return text
		}
	}
	return ""
}

// take consumes the longest run of bytes in a class.
func (p *parser) take(class func(byte) bool) string {
	start := p.pos
	for class(p.peek()) {
		p.pos++
	}
	return strings.ReplaceAll(p.src[start:p.pos], "\\\n", "")
}

// name consumes a variable's name, if one comes next.
func (p *parser) name() string {
	if isDigit(p.peek()) {
		return ""
	}
	return p.take(isNameByte)
}

// shortWord looks at the next word as written, if it could be a keyword.
func (p *parser) shortWord() string {
	start, length := p.pos, 0
	word := p.take(func(c byte) bool {
		length++
		return !isDelimiter(c) && length <= len("function")+1
	})
	if !isDelimiter(p.peek()) || p.atProcessSubst() {
		word = ""
	}
	p.pos = start
	return word
}

func (p *parser) acceptKeyword(keyword string) bool {
	p.skipBlanks()
	return p.shortWord() == keyword && p.accept(keyword)
}

func (p *parser) expectKeyword(keyword string) {
	if !p.acceptKeyword(keyword) {
		p.unexpected(keyword)
	}
}

func (p *parser) closeParenthesis() {
	if p.skipBlanks(); !p.accept(")") {
		p.unexpected(")")
	}
}

// skipBlanks skips blanks and a comment. It is called only between tokens.
func (p *parser) skipBlanks() {
	for p.peek() == ' ' || p.peek() == '\t' {
		p.pos++
	}
	if p.peek() == '#' {
		comment, _, _ := strings.Cut(p.src[p.pos:], "\n")
		p.pos += len(comment)
	}
}

// skipLines also skips newlines, and reads the here-documents due after them.
func (p *parser) skipLines() {
	for p.skipBlanks(); p.accept("\n"); p.skipBlanks() {
		p.readHereDocs()
	}
}

func (p *parser) atProcessSubst() bool {
	c := p.peek()
	return c == '<' && p.at("<(") || c == '>' && p.at(">(")
}

func (p *parser) atWord() bool { return !isDelimiter(p.peek()) || p.atProcessSubst() }

func isDelimiter(c byte) bool {
	switch c {
	case eof, ' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>':
		return true
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || isDigit(c)
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
