package shellparse

const specialParameters = "@*#?-$!"

// dollar reads a $ and the expansion that it starts, if any.
func (p *parser) dollar(b *builder, quoted bool) {
	p.pos++
	p.enter()
	defer p.leave()
	part := Part{Kind: Parameter}
	switch c := p.peek(); {
	case c == '(':
		var ok bool
		if part, ok = p.arithmetic(); !ok {
			part = Part{Kind: CommandSubst, Body: p.substitution()}
		}
	case c == '[' && p.has(bash) && p.accept("["):
		part = p.expression('[', ']')
	case p.accept("{"):
		part = p.parameter(quoted)
	case isDigit(c) || isOneOf(c, specialParameters):
		part.Text = string(c)
		p.pos++
	case isNameByte(c):
		part.Text = p.name()
	default:
		b.literal("$", quoted)
		return
	}
	part.Quoted = quoted
	b.add(part)
}

// substitution reads the (list) after $, < or >. Here-documents announced
// outside it do not start at its newlines.
func (p *parser) substitution() List {
	p.accept("(")
	outerDocs, outerInSubst := p.hereDocs, p.inSubst
	p.hereDocs, p.inSubst = nil, true
	list := p.list()
	if len(p.hereDocs) > 0 {
		p.unexpected("the body of the here-document") // shells disagree on where it is
	}
	p.closeParenthesis()
	p.hereDocs, p.inSubst = outerDocs, outerInSubst
	return list
}

// arithmetic reads ((expression)), if that comes next. It cannot be told from
// ((a) | b) before the first parenthesis closes, so it may have to go back.
func (p *parser) arithmetic() (Part, bool) {
	start, earlier := p.pos, p.err
	if p.notArithmetic[start] || !p.accept("((") {
		return Part{}, false
	}
	part := p.expression('(', ')')
	if p.accept(")") || p.failed || p.overLimit() {
		return part, true
	}
	if p.notArithmetic == nil {
		p.notArithmetic = map[int]bool{}
	}
	p.notArithmetic[start] = true
	length := p.pos - start
	p.pos, p.err = start, earlier
	p.reread(length)
	return Part{}, false
}

func (p *parser) expression(opening, closing byte) Part {
	word := p.enclosedWord(region{open: opening, close: closing, quoted: true, weakQuotes: true})
	return Part{Kind: Arithmetic, Words: []Word{word}}
}

// parameter reads what follows ${.
func (p *parser) parameter(quoted bool) Part {
	part := Part{Kind: Parameter}
	if isOneOf(p.peek(), " \t\n|") {
		p.unexpected("a parameter's name") // some shells run ${ commands; }
		return part
	}
	part.Op = p.parameterPrefix()
	if part.Text = p.take(isNameByte); part.Text != "" {
		if p.peek() == '[' && p.has(bash) && p.accept("[") {
			index := subscript()
			index.inBraces = true
			part.Index = p.enclosedWord(index)
		}
	} else if c := p.peek(); isOneOf(c, specialParameters) && !p.atDollarConstruct() {
		part.Text = string(c)
		p.pos++
	}
	if part.Text != "" && p.accept("}") {
		return part
	}
	operand := region{close: '}', quoted: quoted}
	operator := p.acceptAny(":-", ":=", ":?", ":+", "-", "=", "?", "+", ":")
	if operator != "" {
		operand.weakQuotes = quoted || operator == ":"
	} else {
		operator = p.acceptAny("##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", "~~", "~", "@", "*")
		operand.trims = operator != "" && isOneOf(operator[0], "#%")
	}
	if part.Op += operator; operator == "" || part.Text == "" {
		part.Op = "unknown"
	}
	part.Words = []Word{p.enclosedWord(operand)}
	return part
}

func (p *parser) atDollarConstruct() bool {
	return p.at("$(") || p.at("${") || p.at("$[") || p.at("$'")
}

// parameterPrefix consumes the # of ${#x} or the ! of ${!x}, but not the
// parameter of ${#} or ${!:-x}.
func (p *parser) parameterPrefix() string {
	start := p.pos
	if prefix := p.acceptAny("#", "!"); prefix != "" {
		if c := p.peek(); isNameByte(c) || isOneOf(c, specialParameters) && p.at(string(c)+"}") {
			if prefix == "#" {
				return "length"
			}
			return "indirect"
		}
	}
	p.pos = start
	return ""
}

// backquotes reads `script`, removing the backslash before each escapable byte.
func (p *parser) backquotes(b *builder, quoted bool, escapable string) {
	start := p.pos
	var text []byte
	for p.pos++; p.peek() != '`' && p.peek() != eof; p.pos++ {
		if p.src[p.pos] == '\\' && p.pos+1 < len(p.src) {
			if p.pos++; !isOneOf(p.src[p.pos], escapable) {
				text = append(text, '\\')
			}
		}
		text = append(text, p.src[p.pos])
	}
	if !p.accept("`") {
		p.fail(start, "no closing `")
	}
	inner := p.embedded(string(text), start)
	b.add(Part{Kind: CommandSubst, Quoted: quoted, Body: inner.script()})
}
