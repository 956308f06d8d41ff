package shellparse

import "strings"

// A hereDoc is a here-document whose body is yet to be read.
type hereDoc struct {
	redirect  *Redirect
	delimiter string
	quoted    bool // the body is not expanded
	stripTabs bool
}

// redirect adds a redirection to c, if one comes next.
func (p *parser) redirect(c *Command) bool {
	start := p.pos
	descriptor := p.descriptor()
	if next := p.peek(); next != '<' && next != '>' || p.atProcessSubst() && descriptor != "&" {
		p.pos = start
		return false
	}
	r := &Redirect{Descriptor: descriptor}
	c.Redirects = append(c.Redirects, r)
	switch operator := p.acceptAny("<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"); operator {
	case "<<", "<<-":
		r.Op = HereDoc
		p.announceHereDoc(hereDoc{redirect: r, stripTabs: operator == "<<-"})
		return true
	case "<<<":
		r.Op = HereString
	case "<&":
		r.Op = DupRead
	case ">&":
		r.Op = DupWrite
	case "<>":
		r.Op = ReadWrite
	case ">>":
		r.Op = Append
	case ">", ">|":
		r.Op = Write
	}
	// The - that closes a descriptor is a token of its own: >&-ls runs ls.
	if p.skipBlanks(); (r.Op == DupRead || r.Op == DupWrite) && p.accept("-") {
		r.Target, p.tokenEnd = Word{{Text: "-"}}, p.pos
	} else {
		r.Target = p.expectWord("a word after the redirection")
	}
	return true
}

// descriptor consumes what may stand before a redirection's operator.
func (p *parser) descriptor() string {
	start := p.pos
	switch {
	case p.at("&>") && p.has(bash):
		return p.acceptAny("&")
	case p.accept("{"):
		if name := p.name(); name != "" && p.accept("}") {
			return "{" + name + "}"
		}
		p.pos = start
	}
	return p.take(isDigit)
}

func (p *parser) announceHereDoc(doc hereDoc) {
	p.skipBlanks()
	start := p.pos
	word := p.expectWord("a here-document's delimiter")
	for i := range word {
		doc.quoted = doc.quoted || word[i].Quoted
	}
	var isLiteral bool
	if doc.delimiter, isLiteral = word.Literal(); !isLiteral {
		// A delimiter is not expanded, so $x stands for itself.
		written := p.src[start:p.pos]
		if p.reread(len(written)); strings.ContainsAny(written, `'\(`+"`") {
			p.fail(start, "a here-document's delimiter is too complex; use a plain word")
		}
		doc.delimiter = strings.ReplaceAll(written, `"`, "")
	}
	p.hereDocs = append(p.hereDocs, doc)
}

// readHereDocs reads the bodies that start here, just after a newline.
func (p *parser) readHereDocs() {
	for _, doc := range p.hereDocs {
		start := p.pos
		body := p.hereDocBody(doc)
		var b builder
		if doc.quoted {
			b.literal(body, true)
		} else {
			p.expandable(&b, body, start)
		}
		doc.redirect.Target = b.word()
	}
	p.hereDocs = nil
}

// hereDocBody reads up to the delimiter or, as shells allow, the end.
func (p *parser) hereDocBody(doc hereDoc) string {
	var body strings.Builder
	for p.pos < len(p.src) {
		start := p.pos
		line := p.line(!doc.quoted)
		if line == doc.delimiter {
			return body.String()
		}
		if doc.stripTabs {
			line = strings.TrimLeft(line, "\t")
		}
		if rest, ok := strings.CutPrefix(line, doc.delimiter); ok && rest == "" {
			return body.String()
		} else if ok && p.inSubst && strings.Contains(rest, ")") && p.has(bash) {
			// Within $( ), bash also ends the body at a line such as EOF).
			length := p.pos - start
			p.pos = start
			if doc.stripTabs {
				p.take(func(c byte) bool { return c == '\t' })
			}
			p.accept(doc.delimiter)
			p.reread(length)
			return body.String()
		}
		body.WriteString(line)
		body.WriteByte('\n')
	}
	if p.origin < 0 && p.openDelimiter == nil {
		p.openDelimiter = &doc.delimiter
	}
	return body.String()
}

// line consumes a line and returns it without the newline. With join, it goes
// on past a newline that a backslash escapes.
func (p *parser) line(join bool) string {
	var joined []byte
	for {
		line, _, ended := strings.Cut(p.src[p.pos:], "\n")
		p.pos = min(p.pos+len(line)+1, len(p.src))
		backslashes := len(line) - len(strings.TrimRight(line, `\`))
		switch {
		case join && ended && backslashes%2 == 1:
			joined = append(joined, line[:len(line)-1]...)
		case joined == nil:
			return line
		default:
			return string(joined) + line
		}
	}
}
