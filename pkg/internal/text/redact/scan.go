package redact

import (
	"encoding/binary"
	"strings"

	"zuno/pkg/internal/text/secret"
)

// The filter says, for the hash of three bytes in either case, what may start
// or end with them. It rules out nearly all input with one look-up.
const (
	trigramSize = 3
	filterBits  = 13

	startsToken = 1 << 0
	startsKey   = 1 << 1
	startsValue = 1 << 2
	endsLabel   = 1 << 3
	startsAny   = startsToken | startsKey | startsValue
)

func trigram[T string | []byte](text T) uint32 {
	return hashTrigram(uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16)
}

func hashTrigram(bytes uint32) uint32 { return (bytes | 0x202020) * 0x9e3779b1 >> (32 - filterBits) }

// history is how many bytes before a position a matcher may look at.
const history = 64

// verdict is a matcher's answer: if positive, the length of a credential.
type verdict int

const (
	none      verdict = 0
	undecided verdict = -1 // until there is more input
)

// match is a credential that starts at the current position.
type match struct {
	length verdict
	// tail is what the credential goes on with, for as long as the input does.
	tail    secret.Alphabet
	hasTail bool
}

// or is the longer of two matches, once both are decided.
func (m match) or(other match) match {
	if m.length == undecided || other.length == undecided {
		return match{length: undecided}
	}
	if !m.hasTail {
		m.tail, m.hasTail = other.tail, other.hasTail
	}
	m.length = max(m.length, other.length)
	return m
}

// scanner is the state of one pass over one stream.
type scanner struct {
	*Redactor
	in    []byte // history, then what is yet to be decided
	out   []byte
	final bool // no input follows in

	redacted bool

	open   match // the last credential, while its tail goes on
	expect expectation
	key    keyBlock
}

func newScanner(r *Redactor, size int) scanner {
	return scanner{Redactor: r, in: make([]byte, history, history+size), out: make([]byte, 0, size)}
}

// scan decides as much of the input as it can. The next call overwrites the result.
func (s *scanner) scan(final bool) []byte {
	s.final, s.out = final, s.out[:0]
	at, copied := history, history
	for at < len(s.in) {
		if s.open.hasTail {
			at = s.skipTail(at)
			if copied = at; s.open.hasTail {
				break
			}
		}
		if s.expect.kind == nothing && s.key.gapLeft == 0 {
			at = s.skipPlain(at)
		}
		m, continues := s.step(at)
		if m.length == undecided {
			break
		}
		if m.length == none {
			at++
			continue
		}
		s.out = append(s.out, s.in[copied:at]...)
		if !continues {
			s.out, s.redacted = append(s.out, Marker...), true
		}
		at += int(m.length)
		copied, s.open = at, m
	}
	s.out = append(s.out, s.in[copied:at]...)
	s.in = s.in[:copy(s.in, s.in[at-history:])]
	return s.out
}

// skipPlain returns the next position at which a credential may start or a label
// may have ended, or else one too near the end to tell.
func (s *scanner) skipPlain(at int) int {
	in, filter := s.in, &s.filter
	for ; at+8 <= len(in); at++ {
		window := binary.LittleEndian.Uint64(in[at-trigramSize:])
		before, from := uint32(window)&0xffffff, uint32(window>>24)&0xffffff
		if filter[hashTrigram(before)]&endsLabel|filter[hashTrigram(from)]&startsAny != 0 {
			break
		}
	}
	return at
}

// step decides what starts at one position, and whether the last marker covers
// it. An undecided step changes nothing, so that it can be taken again.
func (s *scanner) step(at int) (m match, continues bool) {
	expect, m := s.labelled(at)
	may, rest := uint8(startsAny), s.in[at:]
	if len(rest) >= trigramSize {
		may = s.filter[trigram(rest)]
	}
	if may&startsValue != 0 {
		m = m.or(match{length: s.value(at)})
	}
	if may&startsToken != 0 {
		m = m.or(s.token(at))
	}
	key := s.key
	if may&startsKey != 0 || key.gapLeft > 0 {
		var part match
		key, part = s.privateKey(rest)
		continues = part.length > 0 && s.key.afterKeyPart
		m = m.or(part)
	}
	if m.length != undecided {
		s.expect, s.key = expect, key
	}
	return m, continues
}

// skipTail passes over the rest of a credential, and closes it if that ends.
func (s *scanner) skipTail(at int) int {
	for ; at < len(s.in); at++ {
		b := s.in[at]
		last := at+1 == len(s.in)
		if b == '.' && last && !s.final && s.open.tail.Has(b) {
			break
		}
		// A full stop with nothing after it ends the sentence, not the token.
		if !s.open.tail.Has(b) || b == '.' && (last || !s.open.tail.Has(s.in[at+1])) {
			s.open.hasTail = false
			break
		}
	}
	return at
}

// outOfInput is the verdict of a matcher that has run out of input.
func (s *scanner) outOfInput() verdict {
	if s.final {
		return none
	}
	return undecided
}

func (s *scanner) literal(rest []byte, text string) verdict {
	n := min(len(rest), len(text))
	switch {
	case string(rest[:n]) != text[:n]:
		return none
	case n < len(text):
		return s.outOfInput()
	}
	return verdict(n)
}

// span counts the bytes of the alphabet that rest starts with, up to limit.
func span(rest []byte, alphabet secret.Alphabet, limit int) (n int) {
	for n < min(len(rest), limit) && alphabet.Has(rest[n]) {
		n++
	}
	return n
}

// run matches a credential that has at least length bytes after its prefix.
func (s *scanner) run(rest []byte, prefix, length int, alphabet secret.Alphabet) match {
	switch n := span(rest[prefix:], alphabet, length); {
	case n == length:
		return match{verdict(prefix + n), alphabet, true}
	case prefix+n == len(rest):
		return match{length: s.outOfInput()}
	}
	return match{}
}

func (s *scanner) value(at int) verdict {
	if rest := s.in[at:]; len(rest) >= trigramSize {
		return s.firstOf(at, s.values[trigram(rest)])
	}
	for _, group := range s.values {
		if s.firstOf(at, group) == undecided {
			return undecided
		}
	}
	return none
}

func (s *scanner) firstOf(at int, values []value) verdict {
	for _, value := range values {
		v := s.literal(s.in[at:], value.text)
		if v != none && value.likeness != distinct && !followsSecretName(s.in[at-history:at]) {
			v = s.unlessOrdinary(at, v, value.likeness)
		}
		if v != none {
			return v
		}
	}
	return none
}

// unlessOrdinary keeps the verdict on a word where it stands as passwords do: in
// a program's options, or alone on a line, as in a file that holds nothing else.
func (s *scanner) unlessOrdinary(at int, v verdict, like likeness) verdict {
	const lineEnds = "\x00\r\n" // the history starts as zeros
	before, end := s.in[at-history:at], at+int(v)
	switch {
	case like != likeWord:
		return none
	case !s.sparesWords || followsPasswordOption(before):
		return v
	case strings.IndexByte(lineEnds, before[history-1]) < 0:
		return none
	case v == undecided || end == len(s.in) && !s.final:
		return undecided
	case end == len(s.in) || strings.IndexByte(lineEnds, s.in[end]) >= 0:
		return v
	}
	return none
}
