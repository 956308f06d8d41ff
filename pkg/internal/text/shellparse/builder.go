package shellparse

// A builder puts a word together, joining neighbouring literals in linear time.
type builder struct {
	parts  Word
	joined []byte // the last part's text, while it is a literal made of several pieces
}

func (b *builder) literal(text string, quoted bool) {
	last := len(b.parts) - 1
	if last < 0 || b.parts[last].Kind != Literal || b.parts[last].Quoted != quoted {
		b.add(Part{Text: text, Quoted: quoted})
		return
	}
	if b.joined == nil {
		b.joined = []byte(b.parts[last].Text)
	}
	b.joined = append(b.joined, text...)
}

func (b *builder) add(part Part) { b.parts = append(b.word(), part) }

// bracketed adds a subscript that is only a piece of a word.
func (b *builder) bracketed(index Word) {
	b.literal("[", false)
	for _, part := range index {
		if part.Kind == Literal {
			b.literal(part.Text, part.Quoted)
		} else {
			b.add(part)
		}
	}
	b.literal("]", false)
}

func (b *builder) word() Word {
	if b.joined != nil {
		b.parts[len(b.parts)-1].Text = string(b.joined)
		b.joined = nil
	}
	return b.parts
}
