package shellparse

import "strings"

func (p *parser) word() Word {
	var b builder
	p.wordRest(&b)
	return b.word()
}

func (p *parser) expectWord(wanted string) Word {
	if p.skipBlanks(); !p.atWord() {
		p.unexpected(wanted)
	}
	return p.word()
}

// wordRest reads up to the end of an unquoted word.
func (p *parser) wordRest(b *builder) {
	for p.atWord() {
		if p.special(b, region{}) {
			continue
		}
		text := p.plainText(b, false)
		if isOneOf(text[len(text)-1], "?*+@!") && p.peek() == '(' {
			p.patternGroup(b)
		}
	}
	p.tokenEnd = p.pos
}

// plainText adds the next byte, and all after it that are special nowhere.
func (p *parser) plainText(b *builder, quoted bool) string {
	start := p.pos
	for p.pos++; p.pos < len(p.src) && isPlain(p.src[p.pos]); {
		p.pos++
	}
	text := p.src[start:p.pos]
	b.literal(text, quoted)
	return text
}

func isPlain(c byte) bool {
	switch c {
	case '\\', '\'', '"', '`', '$', '[', ']', '}':
		return false
	}
	return !isDelimiter(c)
}

// patternGroup reads the parentheses of an extglob or a regular expression.
func (p *parser) patternGroup(b *builder) {
	p.accept("(")
	b.literal("(", false)
	p.enclosed(b, region{open: '(', close: ')'})
	b.literal(")", false)
}

// A region is text that runs to a closing bracket, with its rules for quoting.
type region struct {
	open, close byte // open is 0 if the brackets do not nest
	quoted      bool
	// weakQuotes is set where single quotes hide the closing bracket, but what
	// is in them is still expanded: $(('$(x)')) and "${v:-'$(x)'}" both run x.
	weakQuotes bool
	// inBraces is set for the subscript in ${a[i]}, which may not hold a }.
	inBraces bool
	// trims is set for the pattern in ${a#x}: within double quotes, dash takes
	// single ones for quotes there and nowhere else.
	trims bool
}

func subscript() region { return region{open: '[', close: ']', weakQuotes: true} }

func (p *parser) enclosedWord(r region) Word {
	var b builder
	p.enclosed(&b, r)
	return b.word()
}

// enclosed reads a region that has been opened, and consumes its closing bracket.
func (p *parser) enclosed(b *builder, r region) {
	start := p.pos - 1
	for unclosed := 1; ; {
		switch c := p.peek(); {
		case c == eof, c == '}' && r.inBraces:
			p.fail(start, "no closing "+string(r.close))
			return
		case c == r.open:
			unclosed++
		case c == r.close:
			if unclosed--; unclosed == 0 {
				p.pos++
				return
			}
		case p.special(b, r):
			continue
		}
		p.plainText(b, r.quoted)
	}
}

// special reads an escape, a quotation or an expansion, if one comes next.
func (p *parser) special(b *builder, r region) bool {
	switch c := p.peek(); {
	case c == '\\' && r.quoted:
		p.quotedEscape(b, "$`\\\"}")
	case c == '\\':
		// A backslash at the very end stands for itself.
		p.pos = min(p.pos+2, len(p.src))
		b.literal(p.src[p.pos-1:p.pos], true)
	case c == '\'' && (!r.quoted || r.trims || p.has(bash)):
		p.singleQuotes(b, r)
	case c == '"', c == '$' && p.at(`$"`) && p.has(bash):
		p.doubleQuotes(b)
	case c == '$' && p.at("$'") && (!r.quoted || r.trims || p.has(bash)) && p.has(newDash) && p.accept("$'"):
		p.ansiQuotes(b)
	case c == '$':
		p.dollar(b, r.quoted)
	case c == '`':
		p.backquotes(b, r.quoted, "$`\\")
	case !r.quoted && !r.weakQuotes && p.atProcessSubst():
		p.pos++
		b.add(Part{Kind: ProcessSubst, Op: string(c), Body: p.substitution()})
	default:
		return false
	}
	return true
}

// quotedEscape reads a backslash that is removed only before certain bytes.
func (p *parser) quotedEscape(b *builder, escapable string) {
	text := p.src[p.pos:min(p.pos+2, len(p.src))]
	p.pos += len(text)
	if len(text) == 2 && isOneOf(text[1], escapable) {
		text = text[1:]
	}
	b.literal(text, true)
}

func (p *parser) singleQuotes(b *builder, r region) {
	start := p.pos
	text, _, closed := strings.Cut(p.src[start+1:], "'")
	if !closed {
		p.fail(start, "no closing '")
		return
	}
	p.pos += len(text) + 2
	switch {
	case !r.weakQuotes:
		b.literal(text, true)
	case r.quoted:
		p.expandable(b, p.src[start:p.pos], start)
	default:
		p.expandable(b, text, start)
	}
}

func (p *parser) doubleQuotes(b *builder) {
	start := p.pos
	p.acceptAny(`"`, `$"`)
	if p.peek() == '"' {
		b.literal("", true)
	}
	p.quotedText(b, '"', "$`\\\"")
	if !p.accept(`"`) {
		p.fail(start, `no closing "`)
	}
}

// expandable adds text from offset at, read as the body of a here-document.
func (p *parser) expandable(b *builder, text string, at int) {
	if !strings.ContainsAny(text, "$`\\") {
		b.literal(text, true)
		return
	}
	inner := p.embedded(text, at)
	inner.quotedText(b, eof, "$`\\")
}

// quotedText reads text in which only $, ` and \ are special, up to end.
func (p *parser) quotedText(b *builder, end byte, escapable string) {
	for c := p.peek(); c != end && c != eof; c = p.peek() {
		switch c {
		case '\\':
			p.quotedEscape(b, escapable)
		case '$':
			p.dollar(b, true)
		case '`':
			p.backquotes(b, true, escapable)
		default:
			rest := p.src[p.pos:]
			if length := strings.IndexAny(rest[1:], escapable); length >= 0 {
				rest = rest[:1+length]
			}
			p.pos += len(rest)
			b.literal(rest, true)
		}
	}
}
