package shellparse

// compound reads a compound command into c, if one comes next.
func (p *parser) compound(c *Command) bool {
	keyword := p.shortWord()
	switch {
	case p.peek() == '(':
		p.parenthesised(c)
	case isClosingKeyword(keyword) || keyword == "!":
		p.unexpected("a command")
	case keyword == "function" && p.accept(keyword):
		p.functionAfterKeyword(c)
		return true
	case keyword == "coproc" && p.accept(keyword):
		p.coproc(c)
		return true
	case isOpeningKeyword(keyword) && (keyword != "[[" || p.has(bash)) && p.accept(keyword):
		p.afterKeyword(c, keyword)
	default:
		return false
	}
	p.tokenEnd = p.pos
	return true
}

func isOpeningKeyword(word string) bool {
	switch word {
	case "{", "if", "while", "until", "for", "select", "case", "[[":
		return true
	}
	return false
}

func (p *parser) afterKeyword(c *Command, keyword string) {
	switch keyword {
	case "{":
		c.Kind = Group
		p.bodyUntil(c, "}")
	case "if":
		p.conditional(c)
	case "while", "until":
		if c.Kind = While; keyword == "until" {
			c.Kind = Until
		}
		p.bodyUntil(c, "do")
		p.bodyUntil(c, "done")
	case "for", "select":
		p.forLoop(c)
	case "case":
		p.caseArms(c)
	case "[[":
		p.test(c)
	}
}

// body adds a list that may not be empty.
func (p *parser) body(c *Command) {
	list := p.list()
	if len(list) == 0 {
		p.unexpected("a command")
	}
	c.Bodies = append(c.Bodies, list)
}

func (p *parser) bodyUntil(c *Command, keyword string) {
	p.body(c)
	p.expectKeyword(keyword)
}

func (p *parser) parenthesised(c *Command) {
	if p.at("((") && p.has(bash) {
		if part, ok := p.arithmetic(); ok {
			c.Kind, c.Words = Calculation, []Word{{part}}
			return
		}
	}
	c.Kind = Subshell
	p.accept("(")
	p.body(c)
	p.closeParenthesis()
}

func (p *parser) conditional(c *Command) {
	c.Kind = If
	for more := true; more; more = p.acceptKeyword("elif") {
		p.bodyUntil(c, "then")
		p.body(c)
	}
	if p.acceptKeyword("else") {
		p.body(c)
	}
	p.expectKeyword("fi")
}

func (p *parser) forLoop(c *Command) {
	c.Kind = For
	p.skipBlanks()
	if part, ok := p.arithmetic(); ok {
		c.Words = []Word{{part}}
	} else {
		c.Name, _ = p.expectWord("a variable's name").Literal()
		if p.skipLines(); p.acceptKeyword("in") {
			for p.skipBlanks(); p.atWord(); p.skipBlanks() {
				c.Words = append(c.Words, p.word())
			}
		} else {
			c.Words = []Word{{{Kind: Parameter, Quoted: true, Text: "@"}}}
		}
	}
	p.skipBlanks()
	p.accept(";")
	if p.skipLines(); p.acceptKeyword("{") {
		p.bodyUntil(c, "}")
		return
	}
	p.expectKeyword("do")
	p.bodyUntil(c, "done")
}

func (p *parser) caseArms(c *Command) {
	c.Kind = Case
	c.Words = []Word{p.expectWord("a word")}
	p.skipLines()
	p.expectKeyword("in")
	for p.skipLines(); p.shortWord() != "esac"; p.skipLines() {
		p.accept("(")
		for more := true; more; more = p.accept("|") {
			c.Words = append(c.Words, p.expectWord("a pattern or esac"))
			p.skipBlanks()
		}
		p.closeParenthesis()
		c.Bodies = append(c.Bodies, p.list())
		if p.acceptAny(";;&", ";;", ";&") == "" {
			break
		}
	}
	p.expectKeyword("esac")
}

// test finds the words of [[ ]]. It does not check that they form an expression.
func (p *parser) test(c *Command) {
	c.Kind = Test
	for p.skipLines(); !p.acceptKeyword("]]"); p.skipLines() {
		switch {
		case p.atWord():
			matches := p.shortWord() == "=~"
			if c.Words = append(c.Words, p.word()); matches {
				c.Words = append(c.Words, p.regularExpression())
			}
		case p.acceptAny("&&", "||", "(", ")", "<", ">") == "":
			p.unexpected("]]")
			return
		}
	}
}

// regularExpression reads the word after =~, in which | and ( ) are text.
func (p *parser) regularExpression() Word {
	var b builder
	p.skipBlanks()
	for p.wordRest(&b); p.peek() == '|' || p.peek() == '('; p.wordRest(&b) {
		if p.accept("|") {
			b.literal("|", false)
		} else {
			p.patternGroup(&b)
		}
	}
	return b.word()
}

func (p *parser) functionAfterKeyword(c *Command) {
	name := p.expectWord("a function's name")
	p.skipBlanks()
	if start := p.pos; p.accept("(") {
		if p.skipBlanks(); !p.accept(")") {
			p.pos = start // the body is a subshell
		}
	}
	p.function(c, name)
}

// function reads a definition's body. Like dash, it takes any command for one.
func (p *parser) function(c *Command, name Word) {
	c.Kind, c.Words = Function, nil
	c.Name, _ = name.Literal()
	p.skipLines()
	c.Bodies = []List{{{Commands: []*Command{p.command()}}}}
}

func (p *parser) coproc(c *Command) {
	c.Kind = Coproc
	p.skipBlanks()
	if start := p.pos; !isOpeningKeyword(p.shortWord()) {
		// A first word is a name only if a compound command follows.
		name := p.name()
		separate := isDelimiter(p.peek())
		if p.skipBlanks(); separate && (p.peek() == '(' || isOpeningKeyword(p.shortWord())) {
			c.Name = name
		} else {
			p.pos = start
		}
	}
	c.Bodies = []List{{{Commands: []*Command{p.command()}}}}
}
