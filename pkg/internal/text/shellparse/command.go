package shellparse

// script reads all of p.src.
func (p *parser) script() List {
	list := p.list()
	if p.peek() != eof {
		p.unexpected("a command")
	}
	return list
}

// list reads pipelines up to a token that cannot start one.
func (p *parser) list() List {
	var list List
	for p.skipLines(); !p.atListEnd(); p.skipLines() {
		list = append(list, p.pipeline())
		last := &list[len(list)-1]
		if p.skipBlanks(); p.at(";;") || p.at(";&") {
			break
		}
		switch p.acceptAny("&&", "||", "&", ";") {
		case "&&":
			last.Next = And
		case "||":
			last.Next = Or
		case "&":
			last.Next = Background
		case "":
			if p.peek() != '\n' {
				return list
			}
		}
		if last.Next == And || last.Next == Or {
			if p.skipLines(); p.atListEnd() {
				p.unexpected("a command")
			}
		}
	}
	return list
}

func (p *parser) atListEnd() bool {
	return p.peek() == eof || p.peek() == ')' || p.peek() == ';' || isClosingKeyword(p.shortWord())
}

func isClosingKeyword(word string) bool {
	switch word {
	case "then", "elif", "else", "fi", "do", "done", "esac", "}":
		return true
	}
	return false
}

func (p *parser) pipeline() Pipeline {
	var pipeline Pipeline
	for {
		if p.acceptKeyword("!") {
			pipeline.Negated = !pipeline.Negated
		} else if !p.acceptTime() {
			break
		}
		if p.skipBlanks(); p.peek() == '\n' || p.atListEnd() {
			return pipeline
		}
	}
	for {
		pipeline.Commands = append(pipeline.Commands, p.command())
		if p.skipBlanks(); p.at("||") || p.acceptAny("|&", "|") == "" {
			return pipeline
		}
		p.skipLines()
	}
}

// acceptTime consumes the time keyword. With an option that the keyword lacks,
// only the time program makes sense, so that is left to be a simple command.
func (p *parser) acceptTime() bool {
	start := p.pos
	if !p.acceptKeyword("time") || !p.has(bash) {
		p.pos = start
		return false
	}
	p.acceptKeyword("-p")
	if !p.acceptKeyword("--") && p.peek() == '-' {
		p.pos = start
		return false
	}
	return true
}

func (p *parser) command() *Command {
	p.enter()
	defer p.leave()
	p.skipBlanks()
	c, start := &Command{}, p.pos
	if p.compound(c) {
		for p.skipBlanks(); p.redirect(c); {
			p.skipBlanks()
		}
	} else {
		p.simple(c)
	}
	if p.failed {
		p.tokenEnd = len(p.src)
	}
	c.Source = p.src[start:p.tokenEnd]
	return c
}

// simple reads a simple command, or the function definition that it proves to be.
func (p *parser) simple(c *Command) {
	for items := 0; ; items++ {
		p.skipBlanks()
		start := p.pos
		switch {
		case p.redirect(c):
		case p.atWord() && len(c.Words) == 0:
			p.assignmentOrName(c)
		case p.atWord():
			var b builder
			p.wordRest(&b)
			if p.peek() == '(' && p.src[p.pos-1] == '=' && isNameByte(p.src[start]) {
				p.array(&b)
			}
			c.Words = append(c.Words, b.word())
		case items == 0:
			p.unexpected("a command")
			return
		case items == 1 && len(c.Words) == 1 && p.accept("("):
			if p.closeParenthesis(); !p.failed {
				p.function(c, c.Words[0])
			}
			return
		default:
			return
		}
	}
}

// assignmentOrName reads a word that comes before the command has a name.
func (p *parser) assignmentOrName(c *Command) {
	var b builder
	if name := p.name(); name != "" {
		assign := Assign{Name: name}
		subscripted := p.peek() == '[' && p.has(bash) && p.accept("[")
		if subscripted {
			assign.Index = p.enclosedWord(subscript())
		}
		if operator := p.acceptAny("=", "+="); operator != "" {
			if p.peek() == '(' {
				p.array(&b)
			} else {
				p.wordRest(&b)
			}
			assign.Append, assign.Value = operator == "+=", b.word()
			c.Assigns = append(c.Assigns, assign)
			return
		}
		b.literal(name, false)
		if subscripted {
			b.bracketed(assign.Index)
		}
	}
	p.wordRest(&b)
	c.Words = append(c.Words, b.word())
}

// array reads (a b [i]=c) and any text that follows it in the same word.
func (p *parser) array(b *builder) {
	p.accept("(")
	part := Part{Kind: Array}
	for p.skipLines(); p.atWord(); p.skipLines() {
		var element builder
		if p.accept("[") {
			element.bracketed(p.enclosedWord(subscript()))
		}
		p.wordRest(&element)
		part.Words = append(part.Words, element.word())
	}
	p.closeParenthesis()
	b.add(part)
	p.wordRest(b)
}
